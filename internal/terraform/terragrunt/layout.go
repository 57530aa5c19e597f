package terragrunt

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file tells units and stacks from the other folders of a repository.

const unitFile = "terragrunt.hcl"

// IsConfigName is true for the name of a file that makes its folder a unit or a stack.
func IsConfigName(name string) bool {
	return name == unitFile || name == unitFile+".json" || name == stackFile
}

// defaultConfig prefers the JSON file where a folder has both, as Terragrunt does.
func (r Repository) defaultConfig(dir string) string {
	path := filepath.Join(dir, unitFile)
	if r.exists(path + ".json") {
		return path + ".json"
	}
	return path
}

// configOf returns the file that configures a unit. TG_CONFIG is not for a dependency, whose config_path chooses.
func (r Repository) configOf(dir string) string {
	if path, isDependency := r.run.dependencyConfigs[dir]; isDependency {
		return path
	}
	if name := configOption.value(r.query.Env); name != "" && filepath.Dir(fileio.Resolve(dir, name)) == dir {
		return filepath.Clean(fileio.Resolve(dir, name))
	}
	return r.defaultConfig(dir)
}

// HasConfig is true for a folder whose state, if it has one, is for Run.Find to find.
func (r Repository) HasConfig(dir string) bool {
	dir = r.absolute(dir)
	if listed := r.componentAt(dir); listed != nil && listed.kind == unitKind && listed.err != nil {
		return true
	}
	return r.exists(r.configOf(dir)) || r.exists(r.defaultConfig(dir))
}

// IsStack is true for a folder that has a stack's file, or leads to the units of one.
func (r Repository) IsStack(dir string) bool {
	dir = r.absolute(dir)
	return r.stackIn(dir) != nil || len(r.generatedIn(dir)) > 0
}

// CheckStack fails for a stack whose units cannot all be listed.
func (r Repository) CheckStack(dir string) error {
	dir = r.absolute(dir)
	if filepath.Base(dir) == stackDir {
		dir = filepath.Dir(dir)
	}

	if s := r.stackIn(dir); s != nil && s.err != nil {
		return cannotCompute("the stack's units", s.err, "name the units' states by their URLs")
	}
	return nil
}

// IsUnit is HasConfig, but false where there is no state to look for.
func (r Repository) IsUnit(dir string) bool {
	u := r.newUnit(dir)
	if err := u.checkInUse(); err != nil {
		return !errors.Is(err, errNoUnit)
	}
	return !r.isTemplate(u.configPath) && !u.isRootFile()
}

// errNoUnit is the kind of the errors for a folder that only looks like a unit.
var errNoUnit = errors.New("no unit")

// checkInUse fails for a unit that Terragrunt would not run, or whose files cannot be had.
func (u *unit) checkInUse() error {
	if err := u.checkListed(); err != nil {
		return err
	}
	if owner := u.ownerOf(u.configPath); owner != nil && owner.err != nil {
		return cannotCompute("the state's location", owner.err, "name the state by its URL")
	}

	if !u.exists(u.configPath) {
		variable := configOption.variable(u.query.Env)
		return fault.Hint(fault.New(errNoUnit, "it has no %s, which %s names", filepath.Base(u.configPath), variable),
			"unset "+variable+" to use "+unitFile)
	}
	if u.isEmpty() {
		return fault.Mark(errNoUnit, fault.New(backends.ErrNotFound, "no state: there is nothing in this Terragrunt unit"))
	}
	return nil
}

// checkListed fails for what is left of a unit that a stack once generated.
func (u *unit) checkListed() error {
	isStray := u.ownerOf(u.configPath) == nil && wasGenerated(u.configPath)
	for above := range upwardsFrom(filepath.Dir(u.dir)) {
		s := u.stackIn(above)
		switch {
		case s == nil || s.componentHolding(u.dir) != nil:
		case !isStray && !isWithin(filepath.Join(above, stackDir), u.dir):
		case s.err != nil:
			return u.CheckStack(above)
		default:
			return fault.Hint(fault.New(errNoUnit, "%s no longer lists this unit", filepath.Join(above, stackFile)),
				"if its state is still there, name it by its URL")
		}
	}
	return nil
}

// isEmpty is true for a unit that was switched off by commenting it out.
func (u *unit) isEmpty() bool {
	if tree, err := u.parse(u.configPath); err != nil || len(tree.Names) > 0 {
		return false
	}

	c, err := u.ownConfig()
	files, filesErr := u.terraformFiles(u.dir)
	return err == nil && filesErr == nil && c.autoinclude == nil && len(files) == 0 &&
		sourceOption.value(u.query.Env) == "" && !workdir.HasLocalState(u.dir)
}

// isTemplate is true for a unit's or a stack's file in a catalog: it needs values, and nothing gives it any.
func (r Repository) isTemplate(path string) bool {
	dir := filepath.Dir(path)
	tree, err := r.parse(path)
	if err != nil || tree.Member("values") != nil {
		return false
	}
	return tree.Needs("values") && r.ownerOf(path) == nil && !r.exists(filepath.Join(dir, valuesFile))
}

// isRootFile is true for a file that the units below it include.
func (u *unit) isRootFile() bool {
	if tree, err := u.parse(u.configPath); err != nil || tree.Member("include") != nil {
		return false
	}

	isIncluded := false
	_ = filepath.WalkDir(u.dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || path == u.dir:
			return nil //nolint:nilerr // What cannot be read includes nothing.
		case strings.HasPrefix(entry.Name(), ".") && entry.Name() != stackDir:
			return filepath.SkipDir
		case u.HasConfig(path) && slices.Contains(u.newUnit(path).includedPaths(), u.configPath):
			isIncluded = true
			return filepath.SkipAll
		}
		return nil
	})
	return isIncluded
}

func (u *unit) includedPaths() (paths []string) {
	if c, err := u.ownConfig(); err == nil {
		for _, included := range c.includes {
			paths = append(paths, included.path)
		}
	}
	return paths
}
