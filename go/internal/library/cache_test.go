//go:build !wick_static

package library

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// It is longer than the pieces in which a file is compared.
var sample = strings.Repeat("a library ", 60_000)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func failsWith(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got the error %v, want one with %q", err, words)
	}
}

func stat(t *testing.T, path string) os.FileInfo {
	t.Helper()
	// On Windows, only an open file's information identifies the file at once.
	file, err := os.Open(path)
	succeed(t, err)
	defer file.Close()
	info, err := file.Stat()
	succeed(t, err)
	return info
}

// cached returns the path of a file that has just been put into a new cache folder.
func cached(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cache", "library")
	succeed(t, keepInCache(path, sample))
	return path
}

func expectOnlyTheSample(t *testing.T, path string) {
	t.Helper()
	contents, err := os.ReadFile(path)
	succeed(t, err)
	files, err := os.ReadDir(filepath.Dir(path))
	succeed(t, err)
	if string(contents) != sample || len(files) != 1 {
		t.Errorf("the file has %d bytes of %d, among %v", len(contents), len(sample), files)
	}
}

func TestACacheFileIsWrittenOnce(t *testing.T) {
	path := cached(t)
	before := stat(t, path)
	succeed(t, keepInCache(path, sample))
	expectOnlyTheSample(t, path)
	if !os.SameFile(before, stat(t, path)) {
		t.Error("the file was written again")
	}
}

func TestADamagedCacheFileIsReplaced(t *testing.T) {
	for name, damaged := range map[string]string{
		"empty":      "",
		"truncated":  sample[:len(sample)-1],
		"lengthened": sample + "!",
		"first byte": "!" + sample[1:],
		"last byte":  sample[:len(sample)-1] + "!",
	} {
		t.Run(name, func(t *testing.T) {
			path := cached(t)
			succeed(t, os.WriteFile(path, []byte(damaged), 0o600))
			succeed(t, keepInCache(path, sample))
			expectOnlyTheSample(t, path)
		})
	}
}

func TestWritersThatRaceAllSucceed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cache", "library")
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			if err := keepInCache(path, sample); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	expectOnlyTheSample(t, path)
}

func TestWithNoUsableCacheTheErrorSaysWhatToSet(t *testing.T) {
	file := cached(t)
	for _, variable := range []string{"XDG_CACHE_HOME", "HOME", "TMPDIR", "LocalAppData"} {
		t.Setenv(variable, file)
	}
	_, err := openFromCache()
	failsWith(t, err, file)
	failsWith(t, err, "to a folder that only you can write")
}
