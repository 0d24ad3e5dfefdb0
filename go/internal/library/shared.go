//go:build !wick_static

package library

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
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
		err := fmt.Errorf("%s is not Wick's, or is of an older release: %s", o.path, Remedy)
		return Binding{}, err
	}
	return Binding{pointerTo(address), o.path}, nil
}

func fileName(library string) string {
	switch runtime.GOOS {
	case "windows":
		return library + ".dll"
	case "darwin":
		return "lib" + library + ".0.dylib"
	}
	return "lib" + library + ".so.0"
}

func open(path string) (opened, error) {
	if err := checkLibcOfFile(path); err != nil {
		return opened{}, err
	}
	handle, err := openLibrary(path)
	return opened{handle, path}, err
}

var openCore = sync.OnceValues(func() (opened, error) {
	if path := os.Getenv("WICK_LIBRARY"); path != "" {
		return openChosen(path)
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

func openChosen(path string) (opened, error) {
	file := path
	// Given a bare name, the loader would search the system's folders instead of this one.
	if filepath.Base(path) == path {
		file = "." + string(filepath.Separator) + path
	}
	core, err := open(file)
	if err != nil {
		const remedy = "set it to the file of Wick's library for this platform, or unset it"
		return core, fmt.Errorf("cannot load WICK_LIBRARY=%s: %w: %s", path, err, remedy)
	}
	return core, nil
}
