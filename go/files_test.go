package wick_test

import (
	"archive/zip"
	"bytes"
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

func TestLoadingListsWhatItPassesOver(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.npy")
	expect.OK(t, wick.Save(map[string]*wick.Tensor{"w": wick.Ones(wick.Shape{2})}, path))
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range []string{"w.npy", "notes.txt"} {
		expect.Must(expect.Must(archive.Create(name)).Write(expect.Must(os.ReadFile(path))))
	}
	expect.OK(t, archive.Close())

	var skipped map[string]string
	tensors := expect.Must(wick.LoadBytes(file.Bytes(), wick.WithSkippedInto(&skipped)))
	expect.Values(t, tensors["w"], 1, 1)
	expect.Same(t, skipped, map[string]string{"notes.txt": "a file that is not a NumPy array"})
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
	content := expect.Must(os.ReadFile(path))
	expect.Values(t, expect.Must(wick.LoadBytes(content, options...))["head.w"], 1, 1)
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
