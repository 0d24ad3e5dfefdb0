//go:build !unix && !wick_static

package library

import (
	"io/fs"
	"os"
	"path/filepath"
)

// cacheFolders leaves out the temporary folder, which a Windows service shares with all users.
func cacheFolders() []string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil
	}
	return []string{filepath.Join(cache, "wick-go")}
}

func cacheRemedy() string { return "set LocalAppData to a folder that only you can write" }

// Windows gives no other user access to anything under LocalAppData.

func isPrivate(fs.FileInfo) bool { return true }

func checkPrivateFolder(string) error { return nil }
