package terragrunt

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// This file tells units from the other folders of a repository.

const (
	stackFile = "terragrunt.stack.hcl"
	// StackDir is where `terragrunt stack generate` puts a stack's units.
	StackDir = ".terragrunt-stack"
)

// IsStack is true for a directory that lists units for Terragrunt to generate.
func IsStack(dir string) bool { return fileio.Exists(filepath.Join(dir, stackFile)) }

// CheckGenerated fails for a stack that lacks one of its units.
func (r *Run) CheckGenerated(ctx context.Context, query workdir.Query, dir string) error {
	u := r.newUnit(ctx, query, dir)
	stack, err := u.load(filepath.Join(u.dir, stackFile))
	if err != nil {
		return err
	}

	for _, kind := range []string{"unit", "stack"} {
		for _, label := range stack.labels(kind) {
			// A path that cannot be computed is empty, which leaves the check that anything was generated.
			path, _ := stack.strongest(kind, label, "path").text()
			if isBeside, _ := stack.strongest(kind, label, "no_dot_terragrunt_stack").text(); isBeside != "true" {
				path = filepath.Join(StackDir, path)
			}

			if !fileio.IsDir(filepath.Join(dir, path)) {
				return fault.Hint(fmt.Errorf("%s: this Terragrunt stack's %s %q has not been generated", dir, kind, label),
					"run `terragrunt stack generate` there")
			}
		}
	}
	return nil
}

// IsUnit is HasConfig, but false for a root file that the units below it include.
func (r *Run) IsUnit(ctx context.Context, query workdir.Query, dir string) bool {
	if !HasConfig(dir) {
		return false
	}
	root := configPath(r.newUnit(ctx, query, dir).dir)
	if tree, err := r.parse(root); err != nil || tree.Member("include") != nil {
		return true
	}

	isIncluded := false
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir() || path == dir:
			return nil //nolint:nilerr // What cannot be read includes nothing.
		case strings.HasPrefix(entry.Name(), ".") && entry.Name() != StackDir:
			return filepath.SkipDir
		case HasConfig(path) && r.newUnit(ctx, query, path).includes(root):
			isIncluded = true
			return filepath.SkipAll
		}
		return nil
	})
	return !isIncluded
}

func (u *unit) includes(path string) bool {
	c, err := u.ownConfig()
	return err == nil && slices.ContainsFunc(c.includes, func(f *file) bool { return f.path == path })
}
