package terragrunt

import (
	"cmp"
	"crypto/sha1" //nolint:gosec // Terragrunt names its cache folders this way.
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file finds the folders that Terragrunt runs Terraform in.

const cacheDir = ".terragrunt-cache"

// downloadDir returns the folder that holds the unit's cache.
func (u *unit) downloadDir() (string, error) {
	dir := downloadOption.value(u.query.Env)
	if dir != "" {
		return fileio.Resolve(u.shownDir, dir), nil
	}

	c, err := u.ownConfig()
	if err == nil {
		dir, err = c.strongestText(part.text, "download_dir")
	}
	return fileio.Resolve(u.shownDir, cmp.Or(dir, cacheDir)), err
}

// cacheNames returns what the unit's own folder in a cache may be called: the hash of its absolute path.
func (u *unit) cacheNames() (names []string) {
	for _, path := range []string{u.dir, fileio.Absolute(u.dir)} {
		sum := sha1.Sum([]byte(filepath.ToSlash(path))) //nolint:gosec // See the import.
		names = append(names, base64.RawURLEncoding.EncodeToString(sum[:]))
	}
	return slices.Compact(names)
}

// findWorkingDirs returns each folder that Terraform has run in for the unit. It leaves out the caches of other units,
// which are there if download_dir is shared or if the unit is a copy.
func (u *unit) findWorkingDirs() (found []string) {
	// If download_dir cannot be computed, only a local state is affected, and that is checked later.
	downloads, _ := u.downloadDir()
	for _, name := range u.cacheNames() {
		found = append(found, findCached(u.query, filepath.Join(downloads, name))...)
	}

	// Older versions run a unit without a source in place.
	if u.query.IsInitialised(u.shownDir) {
		found = append(found, u.shownDir)
	}
	return found
}

func findCached(query workdir.Query, cache string) (found []string) {
	_ = filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || path == cache:
			return nil //nolint:nilerr // No cache means no working folder.
		case strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case query.IsInitialised(path), workdir.HasLocalState(path):
			found = append(found, path)
			return filepath.SkipDir
		}
		return nil
	})
	return found
}

// startOfLocalPath returns the folder that a local state's relative path starts in, for a unit with no working folder.
func (u *unit) startOfLocalPath(found workdir.Found) (string, error) {
	c, err := u.ownConfig()
	if err != nil {
		return "", err
	}
	locationFrom := func(dir string) string {
		found.Source.Dir = dir
		return u.query.Describe(found)
	}

	inPlace := locationFrom(u.dir)
	if inPlace == locationFrom(filepath.Join(u.dir, cacheDir)) {
		return u.shownDir, nil
	}
	downloads, err := u.downloadDir()
	if err != nil {
		return "", err
	}
	runsInPlace, err := c.strongestText(part.text, "terraform", "no_dot_terragrunt_cache")
	if runsInPlace == "true" || isWithin(u.dir, inPlace) {
		// What is in the unit is copied to the working folder.
		return u.shownDir, err
	}

	// The path climbs out of the working folder. The last hash in that folder's name is of the source.
	module, err := c.module()
	workingDir := filepath.Join(downloads, u.cacheNames()[0], "HASH", module.subdir)
	switch inCache := locationFrom(workingDir); {
	case err != nil || module.root != "" || !fileio.Exists(inPlace):
		return workingDir, err
	case fileio.Exists(inCache):
		return "", fmt.Errorf("its relative path names %s in older versions of Terragrunt, and %s in newer ones",
			inPlace, inCache)
	}
	return u.shownDir, nil
}

// isWithin is also true for the folder itself. Both paths are absolute and clean.
func isWithin(dir, path string) bool {
	rest, hasPrefix := strings.CutPrefix(path, dir)
	return hasPrefix && (rest == "" || os.IsPathSeparator(rest[0]))
}
