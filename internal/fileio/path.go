package fileio

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Resolve expands a leading ~, and starts a relative path at dir. The result stays right under filepath.Clean.
func Resolve(dir, path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return Join(home, "."+path[1:])
		}
	}

	switch {
	case path == "":
		return path
	case dir != "" && !filepath.IsAbs(path):
		return Join(dir, path)
	case slices.Contains(strings.Split(filepath.ToSlash(path), "/"), ".."):
		return Join("", path)
	}
	return path
}

// Join is filepath.Join, except that .. after a symbolic link leads where the system would go: to the parent of the
// link's target.
func Join(dir, path string) string {
	joined := dir
	if filepath.IsAbs(path) {
		joined = filepath.VolumeName(path) + string(filepath.Separator)
		path = path[len(joined):]
	}

	for name := range strings.SplitSeq(filepath.ToSlash(path), "/") {
		if name == ".." && isLink(joined) {
			if target, err := filepath.EvalSymlinks(joined); err == nil {
				joined = target
			}
		}
		joined = filepath.Join(joined, name)
	}
	return joined
}

// Absolute is filepath.Abs with every link followed, so that two names of one file give the same text.
func Absolute(path string) string {
	if !filepath.IsAbs(path) {
		working, _ := os.Getwd()
		path = Join(working, path)
	}

	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func isLink(path string) bool {
	info, err := os.Lstat(filepath.Clean(path))
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

// Exists is true for anything that can be reached at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir is true for a directory, or a link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
