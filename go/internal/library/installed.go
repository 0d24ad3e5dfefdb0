//go:build !wick_static

package library

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

func openInstalled() (opened, error) {
	core, err := searchInstalled()
	if err != nil {
		return core, fmt.Errorf("this build has no embedded library for %s/%s, and no installed "+
			"one loads (%w): %s", runtime.GOOS, runtime.GOARCH, err, Remedy)
	}
	return core, nil
}

// searchInstalled looks where PKG_CONFIG_PATH says that Wick is, then where the system looks, and
// then in the two prefixes that `make install` is usually given.
func searchInstalled() (opened, error) {
	name := fileName("wick")
	for _, folder := range filepath.SplitList(os.Getenv("PKG_CONFIG_PATH")) {
		if path := filepath.Join(folder, "..", name); isInstalledAt(path) {
			return open(path)
		}
	}
	core, err := open(name)
	if err == nil {
		return core, nil
	}
	home, _ := os.UserHomeDir()
	for _, prefix := range []string{filepath.Join(home, ".local"), "/usr/local"} {
		if path := filepath.Join(prefix, "lib", name); isInstalledAt(path) {
			return open(path)
		}
	}
	return core, err
}

// isInstalledAt ignores a relative path, so that the current folder never supplies code.
func isInstalledAt(path string) bool {
	_, err := os.Stat(path)
	return err == nil && filepath.IsAbs(path)
}
