package wick_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

func ExampleLoad() {
	folder := expect.Must(os.MkdirTemp("", "wick"))
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "run.safetensors")
	saved := map[string]*wick.Tensor{"model.fc.bias": wick.Ones(wick.Shape{3})}
	if err := wick.Save(
		saved,
		path,
		wick.WithMetadata(map[string]string{"epoch": "3"}),
	); err != nil {
		panic(err)
	}

	var metadata map[string]string
	tensors, err := wick.Load(path, wick.WithSelect("model"), wick.WithMetadataInto(&metadata))
	fmt.Println(tensors["fc.bias"].Numel(), metadata, err)
	// Output: 3 map[epoch:3] <nil>
}

func TestLoadingTakesItsOptions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.npz")
	saved := map[string]*wick.Tensor{"module.fc.w": wick.Ones(wick.Shape{2})}
	expect.OK(t, wick.Save(saved, path))
	options := []wick.LoadOption{
		wick.WithDevice(wick.CPU),
		wick.WithMmap(true),
		wick.WithStripPrefix("module."),
		wick.WithRename(map[string]string{"fc": "head"}),
	}
	mapped := expect.Must(wick.Load(path, options...))["head.w"]
	defer mapped.Free() // Windows cannot delete a file that is mapped.
	expect.Values(t, mapped, 1, 1)
	bytes := expect.Must(os.ReadFile(path))
	expect.Values(t, expect.Must(wick.LoadBytes(bytes, options...))["head.w"], 1, 1)
	expect.Same(t, len(expect.Must(wick.Load(path, wick.WithRename(nil)))), 1)

	load := func(option wick.LoadOption) error { return expect.Err(wick.Load(path, option)) }
	expect.Fails(t, load(wick.WithDevice(wick.CUDA(99))), wick.ErrDevice, "not available")
	expect.Fails(
		t,
		wick.Save(saved, path, wick.With("mmap", true)),
		wick.ErrValue,
		"no option mmap",
	)
	zero := wick.WithMetadata(map[string]string{"a": "\x00"})
	expect.Fails(t, wick.Save(saved, path, zero), wick.ErrValue, "zero byte")
}
