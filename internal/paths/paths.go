// Package paths combines the paths that users give, and finds Covey's own programs. Package
// filepath lets ".." cancel the name before it, which is wrong if that name is a symbolic link.
package paths

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
)

// From returns the path that name has for a process in dir. An empty dir is the
// working directory. It consults no file system, so the paths may be another host's.
func From(dir, name string) string {
	if dir == "" || filepath.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}

// Abs returns a path from the root to what name means here. It follows only the
// links that a ".." needs, since other hosts may know a directory by its link
// alone. A ".." after something that is no directory here stays.
func Abs(name string) (string, error) {
	if !filepath.IsAbs(name) {
		here, err := os.Getwd()
		if err != nil {
			return "", err
		}
		name = From(here, name)
	}
	path := []byte("/")
	for element := range strings.SplitSeq(name, "/") {
		switch element {
		case "", ".":
		case "..":
			path = []byte(parent(string(path)))
		default:
			path = append(append(bytes.TrimSuffix(path, []byte("/")), '/'), element...)
		}
	}
	return string(path), nil
}

func parent(dir string) string {
	up := From(dir, "..")
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		return filepath.Dir(dir)
	}
	if resolved, err := filepath.EvalSymlinks(up); err == nil {
		return resolved
	}
	return up
}
