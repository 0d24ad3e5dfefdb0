//go:build !wick_static

package library

import (
	"os"
	"testing"
)

func TestAChosenFileThatIsNoLibrarySaysWhatToDo(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, os.WriteFile("notes.txt", []byte(sample), 0o600))
	for _, path := range []string{"absent.so", "notes.txt", t.TempDir()} {
		_, err := openChosen(path)
		failsWith(t, err, "WICK_LIBRARY="+path+": ")
		failsWith(t, err, "or unset it")
	}
}
