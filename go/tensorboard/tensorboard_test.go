package tensorboard_test

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"log"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/tensorboard"
)

func ExampleSummaryWriter() {
	folder, _ := os.MkdirTemp("", "runs")
	writer, err := tensorboard.NewSummaryWriter(filepath.Join(folder, "baseline"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(errors.Join(
		writer.AddScalar("train/loss", 0.25, 1),
		writer.AddHistogram("weights", wick.RandN(wick.Shape{64, 64}), 1),
		writer.AddImage("sample", wick.Rand(wick.Shape{3, 8, 8}), 1),
		writer.Close(),
		os.RemoveAll(folder),
	))
	// Output: <nil>
}

// open returns a new writer, and a function that reads its file.
func open(t *testing.T) (*tensorboard.SummaryWriter, func() []byte) {
	t.Helper()
	folder := t.TempDir()
	writer := expect.Must(tensorboard.NewSummaryWriter(folder))
	t.Cleanup(func() { expect.OK(t, writer.Close()) })
	path := filepath.Join(folder, expect.Must(os.ReadDir(folder))[0].Name())
	return writer, func() []byte { return expect.Must(os.ReadFile(path)) }
}

func TestGoroutinesShareAWriter(t *testing.T) {
	writer, read := open(t)
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			for step := range 50 {
				if err := writer.AddScalar("train/loss", 1, step); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	expect.OK(t, writer.Flush())
	expect.Same(t, bytes.Count(read(), []byte("train/loss")), 200)
}

func TestAnImageIsAPNG(t *testing.T) {
	writer, read := open(t)
	expect.OK(t, writer.AddImage("row", wick.FromValues([][]float32{{0, 1, 0}}), 0))
	file := read()
	picture := expect.Must(png.Decode(bytes.NewReader(file[bytes.Index(file, []byte("\x89PNG")):])))
	red, _, _, _ := picture.At(1, 0).RGBA()
	expect.Same(t, []int{picture.Bounds().Dx(), int(red)}, []int{3, 0xFFFF})
}

func TestBadInputWritesNothing(t *testing.T) {
	writer, read := open(t)
	before := read()
	expect.Fails(t, writer.AddScalar("caf\xe9", 1, 0), wick.ErrValue, "UTF-8")
	expect.Fails(t, writer.AddScalar("a\x00b", 1, 0), wick.ErrValue, "zero byte")
	expect.Fails(t, writer.AddHistogram("nil", nil, 0), wick.ErrValue, "")
	failed := wick.Ones(wick.Shape{2}).Reshape(3)
	expect.Fails(t, writer.AddImage("failed", failed, 0), wick.ErrShape, "reshape")
	expect.OK(t, writer.Close())
	expect.Fails(t, writer.AddScalar("late", 1, 0), wick.ErrValue, "closed")
	expect.Same(t, read(), before)
}
