// Package terragrunt finds the state of a Terragrunt unit.
package terragrunt

import (
	"crypto/sha1" //nolint:gosec // Terragrunt names its cache folders this way.
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/hcleval"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

const (
	cacheDir = ".terragrunt-cache"
	initHint = "run `terragrunt init` there, or use `terragrunt state pull | tfout vars -`"
)

// IsUnit is true for a directory that Terragrunt configures.
func IsUnit(dir string) bool { return fileio.Exists(configPath(dir)) }

func configPath(dir string) string {
	path := filepath.Join(dir, "terragrunt.hcl")
	if fileio.Exists(path) {
		return path
	}
	return path + ".json"
}

// Find reads what Terragrunt left in a unit when it last ran.
func Find(query workdir.Query, dir string) (workdir.Found, error) {
	workingDirs, err := findWorkingDirs(query, dir)
	if err != nil {
		return workdir.Found{}, err
	}
	if len(workingDirs) == 0 {
		return workdir.Found{}, fault.Hint(errors.New("this Terragrunt unit has not been initialised"), initHint)
	}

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

// findWorkingDirs returns each folder that Terraform has run in for a unit.
func findWorkingDirs(query workdir.Query, dir string) ([]string, error) {
	cached := findCached(query, filepath.Join(dir, cacheDir))
	if len(cached) > 0 && !slices.ContainsFunc(cached, func(path string) bool { return mayBelongTo(dir, path) }) {
		return nil, fault.Hint(
			errors.New("the Terragrunt cache was made in another folder, so it may name that folder's state"), initHint)
	}

	// Older versions run a unit without a source in place.
	switch {
	case query.IsInitialised(dir):
		return append(cached, dir), nil
	case len(cached) == 0 && fileio.Exists(filepath.Join(dir, workdir.StateFile)):
		return []string{dir}, checkLocalState(dir)
	}
	return cached, nil
}

// checkLocalState refuses the state file in a unit whose configuration may keep the state elsewhere.
func checkLocalState(dir string) error {
	body, err := hcleval.ParseFile(configPath(dir))
	if err != nil {
		return err
	}

	for _, name := range []string{"remote_state", "include", "generate"} {
		if hcleval.Has(body, name) {
			return fault.Hint(fmt.Errorf("this Terragrunt unit has not been initialised, and since it has %s, its %s may be "+
				"left over", name, workdir.StateFile),
				"run `terragrunt init` there, or name that file itself if it is the state")
		}
	}
	return nil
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
