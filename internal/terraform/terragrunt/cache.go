package terragrunt

import (
	"crypto/sha1" //nolint:gosec // Terragrunt names its cache folders this way.
	"encoding/base64"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file reads what Terragrunt left in a unit when it last ran.

const cacheDir = ".terragrunt-cache"

// findWorkingDirs returns each folder that Terraform has run in for a unit. It leaves out a cache that was copied from
// another unit, which would name that one's state.
func findWorkingDirs(query workdir.Query, dir string) []string {
	cached := slices.DeleteFunc(findCached(query, filepath.Join(dir, cacheDir)),
		func(path string) bool { return !mayBelongTo(dir, path) })

	// Older versions run a unit without a source in place.
	if query.IsInitialised(dir) {
		return append(cached, dir)
	}
	return cached
}

// readRecords returns the one state that all of the working folders name.
func readRecords(query workdir.Query, workingDirs []string) (workdir.Found, error) {
	var first workdir.Found
	for i, workingDir := range workingDirs {
		found, err := query.Directory(workingDir)
		switch {
		case err != nil:
			return workdir.Found{}, err
		case i == 0:
			first = found
		case !workdir.SameState(first, found):
			return workdir.Found{}, fault.Hint(
				fmt.Errorf("the Terragrunt cache names different states: %s and %s",
					query.Describe(first), query.Describe(found)),
				"delete "+cacheDir+" and run `terragrunt init`, or name the state by its URL")
		}
	}
	return first, nil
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

// mayBelongTo is false for a cache that was copied along with its unit. The cache's first folder is the hash of the
// unit's absolute path.
func mayBelongTo(unit, workingDir string) bool {
	inCache, _ := filepath.Rel(filepath.Join(unit, cacheDir), workingDir)
	folder, _, _ := strings.Cut(filepath.ToSlash(inCache), "/")
	if len(folder) != base64.RawURLEncoding.EncodedLen(sha1.Size) {
		return true
	}

	absolute, _ := filepath.Abs(unit)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return slices.ContainsFunc([]string{absolute, resolved}, func(path string) bool {
		sum := sha1.Sum([]byte(filepath.ToSlash(path))) //nolint:gosec // See the import.
		return folder == base64.RawURLEncoding.EncodeToString(sum[:])
	})
}
