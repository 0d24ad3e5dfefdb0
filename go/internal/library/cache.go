//go:build !wick_static

package library

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// openFromCache loads the embedded library from a file, in the first cache folder that allows it.
func openFromCache() (uintptr, error) {
	var failures []error
	for _, folder := range cacheFolders() {
		path := filepath.Join(folder, embedded.hash+"-"+fileName("wick"))
		err := keepInCache(path, embedded.contents)
		if err == nil {
			var handle uintptr
			if handle, err = openLibrary(path); err == nil {
				return handle, nil
			}
		}
		failures = append(failures, fmt.Errorf("in %s: %w", folder, err))
	}
	return 0, errors.Join(append(failures, errors.New(cacheRemedy()))...)
}

// keepInCache makes sure that the file has these contents, and that no other user can change them.
func keepInCache(path, contents string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := checkPrivateFolder(filepath.Dir(path)); err != nil {
		return err
	}
	// Windows can neither replace a file that is in use, nor open one that is being replaced. So a
	// failure may only mean that another process is writing the same contents.
	const attempts, pause = 5, 20 * time.Millisecond
	var err error
	for range attempts {
		if holds(path, contents) {
			return nil
		}
		if err = replace(path, contents); err == nil {
			return nil
		}
		time.Sleep(pause)
	}
	return err
}

func holds(path, contents string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || !isPrivate(info) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	// Reading the file whole would spend more time on page faults than on the comparison.
	piece := make([]byte, 256<<10)
	for {
		n, err := file.Read(piece)
		if n > len(contents) || string(piece[:n]) != contents[:n] {
			return false
		}
		if contents = contents[n:]; err != nil {
			return errors.Is(err, io.EOF) && contents == ""
		}
	}
}

// replace renames a finished file into place, so that no process ever loads half of one.
func replace(path, contents string) error {
	file, err := os.CreateTemp(filepath.Dir(path), "partial")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(contents)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
