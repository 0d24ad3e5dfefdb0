package vision_test

import (
	"errors"
	"image"
	"os"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/vision"
)

func TestWritesSpareTheHubCacheAndReadOnlyFiles(t *testing.T) {
	folder := t.TempDir()
	blob := filepath.Join(folder, "models--org--net", "blobs", "1f")
	link, readOnly := filepath.Join(folder, "link"), filepath.Join(folder, "read-only")
	err := errors.Join(
		os.MkdirAll(filepath.Dir(blob), 0o700),
		os.WriteFile(blob, []byte("old"), 0o600),
		os.Symlink(blob, link),
		os.WriteFile(readOnly, []byte("old"), 0o400),
	)
	if err != nil {
		t.Fatal(err)
	}
	picture := vision.FromImage(image.NewGray(image.Rect(0, 0, 2, 2)))
	tensors := map[string]*wick.Tensor{"x": picture}
	for _, path := range []string{link, readOnly} {
		if err := vision.WritePNG(picture, path); !errors.Is(err, wick.ErrIO) {
			t.Errorf("WritePNG to %s gave %v", path, err)
		}
		if err := wick.Save(tensors, path); !errors.Is(err, wick.ErrIO) {
			t.Errorf("Save to %s gave %v", path, err)
		}
		if content, err := os.ReadFile(path); string(content) != "old" {
			t.Errorf("%s holds %q (%v)", path, content, err)
		}
	}
}
