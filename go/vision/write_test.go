package vision_test

import (
	"image"
	"os"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/vision"
)

func expectWritesToSpare(t *testing.T, path string) {
	t.Helper()
	picture := vision.FromImage(image.NewGray(image.Rect(0, 0, 2, 2)))
	expect.Fails(t, vision.WritePNG(picture, path), wick.ErrIO, "")
	expect.Fails(t, wick.Save(map[string]*wick.Tensor{"x": picture}, path), wick.ErrIO, "")
	expect.Same(t, string(expect.Must(os.ReadFile(path))), "old")
}

func TestWritesSpareTheHubCache(t *testing.T) {
	folder := t.TempDir()
	blob := filepath.Join(folder, "models--org--net", "blobs", "1f")
	expect.OK(t, os.MkdirAll(filepath.Dir(blob), 0o700))
	expect.OK(t, os.WriteFile(blob, []byte("old"), 0o600))
	link := filepath.Join(folder, "link")
	expect.Symlink(t, blob, link)
	expectWritesToSpare(t, link)
}

func TestWritesSpareAReadOnlyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "read-only")
	expect.OK(t, os.WriteFile(path, []byte("old"), 0o400))
	expectWritesToSpare(t, path)
}
