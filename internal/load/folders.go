package load

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/terragrunt"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// folderWalk matches a pattern against the disk, one segment at a time.
type folderWalk struct {
	loader Loader
	ctx    context.Context
	query  workdir.Query
	spec   Spec

	seen    map[string]bool
	matches []Spec
}

func (l Loader) expandPath(ctx context.Context, spec Spec) ([]Spec, error) {
	// The folder that the pattern starts in may have a * of its own.
	fixed, _, _ := strings.Cut(filepath.ToSlash(spec.Source), "*")
	fixed = fixed[:strings.LastIndex(fixed, "/")+1]
	rest := strings.TrimRight(filepath.ToSlash(spec.Source)[len(fixed):], "/")
	if _, err := compilePattern(rest); err != nil {
		return nil, err
	}

	walk := &folderWalk{loader: l, ctx: ctx, query: l.query(spec), spec: spec, seen: map[string]bool{}}
	err := walk.visit(fileio.Resolve(spec.Dir, cmp.Or(fixed, ".")), strings.Split(rest, "/"), nil)
	slices.SortStableFunc(walk.matches, func(a, b Spec) int { return strings.Compare(a.Source, b.Source) })
	return walk.matches, err
}

// visit goes on from path, where wildcards has what those before segments matched.
func (w *folderWalk) visit(path string, segments, wildcards []string) error {
	switch {
	case w.ctx.Err() != nil:
		return w.ctx.Err()
	case len(segments) == 0:
		w.consider(path, wildcards)
		return nil
	case !fileio.IsDir(path):
		return nil
	case segments[0] == "**":
		if err := w.visit(path, segments[1:], wildcards); err != nil {
			return err
		}
	case !strings.Contains(segments[0], "*"):
		return w.visitNamed(path, segments, wildcards)
	}

	children, err := w.children(path)
	if err != nil {
		return err
	}
	if segments[0] == "**" {
		return w.descend(children, segments, wildcards)
	}

	matcher, _ := compilePattern(segments[0])
	for _, child := range children {
		matched := matcher.match(filepath.Base(child))
		if matched == nil || len(segments) == 1 && segments[0] == "*" && !w.mayStandAlone(child) {
			continue
		}
		if err := w.visit(child, segments[1:], slices.Concat(wildcards, matched)); err != nil {
			return err
		}
	}
	return nil
}

// visitNamed also looks among a stack's generated units.
func (w *folderWalk) visitNamed(dir string, segments, wildcards []string) error {
	path := fileio.Join(dir, segments[0])
	if !fileio.Exists(path) && terragrunt.IsStack(dir) {
		if err := w.loader.units.CheckGenerated(w.ctx, w.query, dir); err != nil {
			return err
		}
		path = filepath.Join(dir, terragrunt.StackDir, segments[0])
	}
	return w.visit(path, segments[1:], wildcards)
}

// descend does not go on below a symbolic link, which may lead in a circle.
func (w *folderWalk) descend(children, segments, wildcards []string) error {
	for _, child := range children {
		remaining := segments
		if info, err := os.Lstat(child); err != nil || !info.IsDir() {
			remaining = segments[1:]
		}
		if len(remaining) == 0 && !w.mayStandAlone(child) {
			continue
		}

		if err := w.visit(child, remaining, slices.Concat(wildcards, []string{filepath.Base(child)})); err != nil {
			return err
		}
	}
	return nil
}

// children lists what a wildcard can match in a folder. A stack's generated units count as its own.
func (w *folderWalk) children(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, fault.WithoutPath(err))
	}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".") && name != workdir.StateFile+".d" && !isByproduct(name) {
			paths = append(paths, fileio.Join(dir, name))
		}
	}

	if !terragrunt.IsStack(dir) {
		return paths, nil
	}
	if err := w.loader.units.CheckGenerated(w.ctx, w.query, dir); err != nil {
		return nil, err
	}
	if generated := filepath.Join(dir, terragrunt.StackDir); fileio.IsDir(generated) {
		units, err := w.children(generated)
		return append(paths, units...), err
	}
	return paths, nil
}

// mayStandAlone is false for a file that a bare wildcard should leave: one that is not named as a state, or that
// belongs to its folder's configuration.
func (w *folderWalk) mayStandAlone(path string) bool {
	if fileio.IsDir(path) {
		return true
	}

	dir := filepath.Dir(path)
	return strings.HasSuffix(path, ".tfstate") && !terragrunt.HasConfig(dir) && !w.query.IsRoot(dir)
}

func (w *folderWalk) consider(path string, wildcards []string) {
	if w.seen[path] || !fileio.Exists(path) {
		return
	}
	w.seen[path] = true

	switch {
	case !fileio.IsDir(path):
	case terragrunt.HasConfig(path):
		if !w.loader.units.IsUnit(w.ctx, w.query, path) {
			return
		}
	case !w.query.IsRoot(path):
		return
	}

	// The path starts at the working directory now.
	match := w.spec.asMatch(path, wildcards)
	match.Dir = ""
	w.matches = append(w.matches, match)
}
