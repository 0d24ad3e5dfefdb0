//go:build unix && !wick_static

package library

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

var thisUser = uint32(os.Geteuid())

// cacheFolders ends with a temporary one, for a service that has no home.
func cacheFolders() []string {
	temporary := filepath.Join(os.TempDir(), fmt.Sprint("wick-go-", thisUser))
	if cache, err := os.UserCacheDir(); err == nil {
		return []string{filepath.Join(cache, "wick-go"), temporary}
	}
	return []string{temporary}
}

func cacheRemedy() string {
	variable := "XDG_CACHE_HOME"
	if runtime.GOOS == "darwin" {
		variable = "TMPDIR"
	}
	return "set " + variable + " to a folder that only you can write, and that is not noexec"
}

func owner(info fs.FileInfo) uint32 { return info.Sys().(*syscall.Stat_t).Uid }

func isPrivate(info fs.FileInfo) bool { return owner(info) == thisUser && info.Mode()&0o022 == 0 }

func checkPrivateFolder(folder string) error {
	info, err := os.Lstat(folder)
	if err != nil {
		return err
	}
	if !info.IsDir() || !isPrivate(info) {
		return fmt.Errorf("%s is a link, or another user can write to it", folder)
	}
	// Whoever can write to the parent can swap the folder, unless the parent is sticky, like /tmp.
	// Its group is trusted, because many systems give each user a group and a umask of 002.
	parent := filepath.Dir(folder)
	if info, err = os.Stat(parent); err != nil {
		return err
	}
	isOpen := info.Mode()&0o002 != 0 && info.Mode()&fs.ModeSticky == 0
	if isOpen || owner(info) != thisUser && owner(info) != 0 {
		return fmt.Errorf("another user can write to %s", parent)
	}
	return nil
}
