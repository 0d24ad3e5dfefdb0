//go:build unix && !wick_static

package library

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestACacheFileThatOthersCouldChangeIsReplaced(t *testing.T) {
	for name, expose := range map[string]func(path string) error{
		"writable": func(path string) error { return os.Chmod(path, 0o666) },
		"link": func(path string) error {
			succeed(t, os.Remove(path))
			return os.Symlink(cached(t), path)
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := cached(t)
			succeed(t, expose(path))
			succeed(t, keepInCache(path, sample))
			expectOnlyTheSample(t, path)
			if info, err := os.Lstat(path); err != nil || info.Mode() != 0o600 {
				t.Errorf("the file is %v, %v", info, err)
			}
		})
	}
}

func TestACacheFolderThatOthersCouldChangeIsRefused(t *testing.T) {
	path := cached(t)
	folder := filepath.Dir(path)
	succeed(t, os.Chmod(folder, 0o770))
	failsWith(t, keepInCache(path, sample), "another user can write")
	succeed(t, os.Chmod(folder, 0o700))

	link := filepath.Join(t.TempDir(), "link")
	succeed(t, os.Symlink(folder, link))
	failsWith(t, keepInCache(filepath.Join(link, "library"), sample), "is a link")

	succeed(t, os.Chmod(filepath.Dir(folder), 0o777))
	failsWith(t, keepInCache(path, sample), "another user can write")
	succeed(t, os.Chmod(filepath.Dir(folder), 0o777|fs.ModeSticky))
	succeed(t, keepInCache(path, sample))

	thisUser++
	defer func() { thisUser-- }()
	failsWith(t, keepInCache(path, sample), "another user can write")
}

func TestWithNoHomeTheCacheIsTemporary(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	if folders := cacheFolders(); len(folders) != 1 || filepath.Dir(folders[0]) != temporary {
		t.Errorf("the folders are %v", folders)
	}
}
