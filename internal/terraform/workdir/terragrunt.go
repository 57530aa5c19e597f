package workdir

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
	"github.com/tfout/tfout/internal/terraform/hcleval"
)

const (
	terragruntCache = ".terragrunt-cache"
	terragruntHint  = "run `terragrunt init` there, or use `terragrunt state pull | tfout vars -`"
)

// terragruntUnit reads what Terragrunt left when it last ran. Its own configuration needs Terragrunt to evaluate.
func (q Query) terragruntUnit(dir string) (Found, error) {
	workingDirs := q.findWorkingDirs(filepath.Join(dir, terragruntCache))
	if len(workingDirs) > 0 && !slices.ContainsFunc(workingDirs, func(path string) bool { return mayBelongTo(dir, path) }) {
		return Found{}, fault.Hint(errors.New("the Terragrunt cache was made in another folder, so it may name that folder's state"), terragruntHint)
	}
	// Older versions run a unit without a source in place.
	if exists(filepath.Join(q.dataDir(dir), stateFile)) {
		workingDirs = append(workingDirs, dir)
	}
	if len(workingDirs) == 0 && exists(filepath.Join(dir, stateFile)) {
		if err := checkLocalState(dir); err != nil {
			return Found{}, err
		}
		workingDirs = append(workingDirs, dir)
	}
	if len(workingDirs) == 0 {
		return Found{}, fault.Hint(errors.New("this Terragrunt unit has not been initialised"), terragruntHint)
	}
	var first Found
	for i, workingDir := range workingDirs {
		found, err := q.rootModule(workingDir)
		switch {
		case err != nil:
			return Found{}, err
		case i == 0:
			first = found
		case !sameState(first, found):
			return Found{}, q.disagreement("the Terragrunt cache names different states", first, found,
				"delete "+terragruntCache+" and run `terragrunt init`, or name the state by its URL")
		}
	}
	return first, nil
}

// checkLocalState refuses the state file in a unit whose configuration may keep the state elsewhere.
func checkLocalState(dir string) error {
	path := filepath.Join(dir, "terragrunt.hcl")
	if !exists(path) {
		path += ".json"
	}
	body, err := hcleval.ParseFile(path)
	if err != nil {
		return err
	}

	for _, name := range []string{"remote_state", "include", "generate"} {
		if hcleval.Has(body, name) {
			return fault.Hint(fmt.Errorf("this Terragrunt unit has not been initialised, and since it has %s, its %s may be left over", name, stateFile),
				"run `terragrunt init` there, or name that file itself if it is the state")
		}
	}
	return nil
}

// findWorkingDirs returns each folder of the cache that Terraform has run in.
func (q Query) findWorkingDirs(cache string) (found []string) {
	_ = filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || path == cache:
			return nil //nolint:nilerr // No cache means no working folder.
		case strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case exists(filepath.Join(q.dataDir(path), stateFile)), exists(filepath.Join(path, stateFile)), exists(filepath.Join(path, stateFile+".d")):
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
	inCache, _ := filepath.Rel(filepath.Join(unit, terragruntCache), workingDir)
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
