//go:build !wick_static

package library

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

func fileName(library string) string {
	switch runtime.GOOS {
	case "windows":
		return library + ".dll"
	case "darwin":
		return "lib" + library + ".0.dylib"
	}
	return "lib" + library + ".so.0"
}

// openFromCache loads the embedded library from a file in the user's cache folder.
func openFromCache() (uintptr, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return 0, err
	}
	path := filepath.Join(cache, "wick", "go", embedded.hash, fileName("wick"))
	if !holdsEmbedded(path) {
		// Another process may have won the race, and Windows cannot replace a library in use.
		if err := writeEmbedded(path); err != nil && !holdsEmbedded(path) {
			return 0, err
		}
	}
	return openLibrary(path)
}

func holdsEmbedded(path string) bool {
	contents, err := os.ReadFile(path)
	return err == nil && string(contents) == embedded.contents
}

func writeEmbedded(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(embedded.contents)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
