//go:build !wick_static

package library

import (
	"errors"
	"os"
	"runtime"
	"strings"
)

// A library that was built for glibc loads on musl, and then crashes. So both are identified first.

// runsOnMusl looks for a function of musl's loader. Looking for one of glibc's would not do,
// because Alpine's gcompat defines those too.
func runsOnMusl() bool {
	const anyLibrary = 0 // RTLD_DEFAULT
	return findSymbol(anyLibrary, "__dls3") != 0
}

func needsGlibc(library string) bool { return strings.Contains(library, "\x00libc.so.6\x00") }

func checkEmbeddedLibc(library string, onMusl bool) error {
	switch {
	case onMusl != needsGlibc(library):
		return nil
	case !onMusl:
		return errors.New("it is for musl, and this system has glibc: drop -tags wick_musl")
	case runtime.GOARCH == "amd64":
		return errors.New("it is for glibc, and this system has musl: build with -tags wick_musl")
	}
	return errors.New("it is for glibc, and this system has musl: use a system with glibc, or " +
		"build Wick here and point WICK_LIBRARY to it")
}

func checkLibcOfFile(path string) error {
	if !runsOnMusl() {
		return nil
	}
	if library, err := os.ReadFile(path); err == nil && needsGlibc(string(library)) {
		return errors.New(path + " is for glibc, and this system has musl")
	}
	return nil
}
