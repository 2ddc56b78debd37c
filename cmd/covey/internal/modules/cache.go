package modules

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// roots returns the places for the cache, the best first.
func roots() (all []string) {
	if home, err := os.UserCacheDir(); err == nil {
		all = append(all, filepath.Join(home, "covey-fortran"))
	}
	if temporary, err := filepath.Abs(os.TempDir()); err == nil {
		all = append(all, filepath.Join(temporary, "covey-fortran-"+strconv.Itoa(os.Getuid())))
	}
	return all
}

// cached returns the directory of a key. If there is none yet, it has build fill one.
func cached(key string, build func(dir string) error) (string, error) {
	var refusals []error
	for _, root := range roots() {
		dir := filepath.Join(root, key)
		err := makePrivate(root)
		if err == nil && isWhole(dir) {
			return dir, nil
		}
		if err == nil {
			var draft string
			if draft, err = os.MkdirTemp(root, "draft-"); err == nil {
				defer os.RemoveAll(draft)
				return dir, publish(draft, dir, build)
			}
		}
		refusals = append(refusals, err)
	}
	return "", fmt.Errorf("there is no place for the Fortran modules; set XDG_CACHE_HOME to a directory of your own: %w", errors.Join(refusals...))
}

// inventory names the file that lists the others in an entry, one to a line.
const inventory = "inventory"

func writeInventory(dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	var text []byte
	for _, file := range files {
		text = fmt.Appendln(text, file.Name())
	}
	return os.WriteFile(filepath.Join(dir, inventory), text, 0o666)
}

// isWhole reports whether an entry has all its files. A cleaner of old files may have taken some.
func isWhole(dir string) bool {
	text, err := os.ReadFile(filepath.Join(dir, inventory))
	for name := range strings.Lines(string(text)) {
		if _, err := os.Stat(filepath.Join(dir, strings.TrimSuffix(name, "\n"))); err != nil {
			return false
		}
	}
	return err == nil && len(text) > 0
}

// makePrivate refuses a directory that another user could write, since its code gets linked into programs.
func makePrivate(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if !info.IsDir() || info.Mode()&0o022 != 0 || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return fmt.Errorf("%s is not a directory that only you can write", dir)
	}
	return nil
}

// publish builds a draft, and renames it to dir. So no compilation sees half an entry. The lock only
// spares parallel compilations the same work, and a file system may refuse it.
func publish(draft, dir string, build func(dir string) error) error {
	if lock, err := os.Create(dir + ".lock"); err == nil {
		defer lock.Close()
		_ = syscall.Flock(int(lock.Fd()), syscall.LOCK_EX)
	}
	if isWhole(dir) {
		return nil
	}
	if err := build(draft); err != nil {
		return err
	}
	if err := writeInventory(draft); err != nil {
		return err
	}
	if !isWhole(dir) {
		_ = os.RemoveAll(dir) // what a cleaner of old files has left; the renaming reports a failure
	}
	if err := os.Rename(draft, dir); err != nil && !isWhole(dir) {
		return err
	}
	return nil
}
