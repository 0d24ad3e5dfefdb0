//go:build !wick_static

package library

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// opened is a shared library. It is never closed, because its threads live as long as the process.
type opened struct {
	handle uintptr
	path   string
}

func (o opened) binding(name string) (Binding, error) {
	address := findSymbol(o.handle, name)
	if address == 0 {
		return Binding{}, fmt.Errorf(
			"%s is not Wick's, or is of an older release: %s",
			o.path,
			Remedy,
		)
	}
	return Binding{pointerTo(address), o.path}, nil
}

func open(path string) (opened, error) {
	handle, err := openLibrary(path)
	return opened{handle, path}, err
}

var openCore = sync.OnceValues(func() (opened, error) {
	if path := os.Getenv("WICK_LIBRARY"); path != "" {
		core, err := open(path)
		if err != nil {
			return core, fmt.Errorf("cannot load WICK_LIBRARY=%s: %w", path, err)
		}
		return core, nil
	}
	if embedded.contents == "" {
		return openInstalled()
	}
	handle, err := openEmbedded()
	if err != nil {
		return opened{}, fmt.Errorf("cannot load the embedded library: %w", err)
	}
	return opened{handle, "the embedded library"}, nil
})

// Core loads the engine.
func Core() (Binding, error) {
	core, err := openCore()
	if err != nil {
		return Binding{}, err
	}
	return core.binding("wick_binding_core")
}

// Models loads the models library, which is part of the engine's file or lies beside it.
func Models() (Binding, error) {
	core, err := openCore()
	if err != nil {
		return Binding{}, err
	}
	const name = "wick_binding_models"
	if inside, err := core.binding(name); err == nil {
		return inside, nil
	}
	folder, _ := filepath.Split(core.path)
	beside, err := open(folder + fileName("wick_models"))
	if err != nil {
		return Binding{}, fmt.Errorf("cannot load the models library of %s: %w", core.path, err)
	}
	return beside.binding(name)
}

// openInstalled looks where PKG_CONFIG_PATH says that Wick is, then where the system looks, and
// then in the two prefixes that `make install` is usually given.
func openInstalled() (opened, error) {
	name := fileName("wick")
	var preferred, usual []string
	for _, folder := range filepath.SplitList(os.Getenv("PKG_CONFIG_PATH")) {
		if filepath.IsAbs(folder) {
			preferred = append(preferred, filepath.Join(folder, "..", name))
		}
	}
	if home, err := os.UserHomeDir(); err == nil {
		usual = append(usual, filepath.Join(home, ".local", "lib", name))
	}
	usual = append(usual, filepath.Join("/usr/local/lib", name))

	if path, found := firstThatExists(preferred); found {
		return open(path)
	}
	core, err := open(name)
	if err == nil {
		return core, nil
	}
	if path, found := firstThatExists(usual); found {
		return open(path)
	}
	return core, fmt.Errorf(
		"this build has no embedded library, and no installed one loads (%w): %s",
		err,
		Remedy,
	)
}

func firstThatExists(paths []string) (string, bool) {
	for _, path := range paths {
		if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
			return path, true
		}
	}
	return "", false
}
