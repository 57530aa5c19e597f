package terragrunt

import (
	"path/filepath"
	"slices"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// An ingredient looks like a folder with a state, and is only what other units are made of: a module, a file to
// include, or a stack's catalog. Where there is a sign that such a folder is also used by itself, it is not taken for
// one.

// Ingredients returns those of the paths that are ingredients of the others.
func (r Repository) Ingredients(paths []string) map[string]bool {
	var units []*unit
	var plain []string
	for _, path := range paths {
		switch {
		case !r.IsDir(path):
		case r.HasConfig(path):
			units = append(units, r.newUnit(path))
		default:
			plain = append(plain, path)
		}
	}

	found := map[string]bool{}
	for _, path := range slices.Concat(r.catalogs(paths), fragments(units), r.modules(plain, units)) {
		found[path] = true
	}
	return found
}

// catalogs returns the paths that lie in the source of a stack's unit or stack.
func (r Repository) catalogs(paths []string) []string {
	isSource, isSeen := map[string]bool{}, map[*stack]bool{nil: true}
	for _, path := range paths {
		for dir := range upwardsFrom(r.absolute(path)) {
			if s := r.stackIn(dir); !isSeen[s] {
				isSeen[s] = true
				s.addCatalog(isSource)
			}
		}
	}

	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		isInSource := slices.ContainsFunc(slices.Collect(upwardsFrom(r.absolute(path))), func(dir string) bool {
			return isSource[dir]
		})
		return !isInSource || len(r.newUnit(path).findWorkingDirs()) > 0
	})
}

func (s *stack) addCatalog(isSource map[string]bool) {
	for _, c := range s.components {
		// One environment may be a copy of the one beside it.
		isPeer := c.kind == stackKind && filepath.Dir(c.source) == filepath.Dir(s.dir)
		if c.source != "" && !isPeer && !isWithin(c.source, s.dir) {
			isSource[c.source] = true
		}
	}
}

// fragments returns the units that others include, and that could not be applied alone.
func fragments(units []*unit) (paths []string) {
	// A file that is included cannot include another.
	candidates := slices.DeleteFunc(slices.Clone(units), func(u *unit) bool {
		tree, err := u.parse(u.configPath)
		return err != nil || tree.Member("include") != nil
	})
	if len(candidates) == 0 {
		return nil
	}

	isIncluded := map[string]bool{}
	for _, u := range units {
		for _, path := range u.includedPaths() {
			isIncluded[path] = true
		}
	}
	for _, u := range candidates {
		if isIncluded[u.configPath] && !u.isComplete() {
			paths = append(paths, u.shownDir)
		}
	}
	return paths
}

// isComplete is true for a unit that has been run, or that has both code and a backend.
func (u *unit) isComplete() bool {
	c, err := u.ownConfig()
	if err != nil || len(u.findWorkingDirs()) > 0 {
		return true
	}
	files, _ := u.terraformFiles(u.dir)
	if len(files) == 0 && c.own.at("terraform", "source").tree == nil {
		return false
	}

	found, err := u.compute()
	return err == nil && found.Source.Backend != "local" || c.own.at("remote_state").tree != nil ||
		workdir.HasLocalState(u.dir)
}

// modules returns the Terraform folders that are a unit's source, and name no state of their own.
func (r Repository) modules(dirs []string, units []*unit) []string {
	if len(dirs) == 0 {
		return nil
	}

	isSource := map[string]bool{}
	for _, u := range units {
		if c, err := u.ownConfig(); err == nil {
			dir, _ := c.moduleDir()
			isSource[dir] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(dirs), func(dir string) bool {
		return !isSource[r.absolute(dir)] || r.namesAState(dir)
	})
}

func (r Repository) namesAState(dir string) bool {
	found, err := r.query.Directory(dir)
	if err != nil {
		return false
	}
	location, err := r.query.Drivers.Locate(found.Source)
	return err == nil && (found.Source.Backend != "local" || fileio.Exists(location))
}
