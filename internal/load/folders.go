package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/terragrunt"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// folderWalk matches a pattern against the disk, one segment at a time. It sees the units of a Terragrunt stack whether
// or not they have been generated.
type folderWalk struct {
	ctx        context.Context
	query      workdir.Query
	repository terragrunt.Repository
	spec       Spec

	isConsidered, isAdded map[string]bool
	// configured keeps the answers of isConfigured, each of which takes a listing of the folder.
	configured map[string]bool
	matches    []Spec
}

func (l Loader) newWalk(ctx context.Context, spec Spec) *folderWalk {
	query := l.query(spec)
	return &folderWalk{
		ctx: ctx, query: query, repository: l.units.Repository(ctx, query), spec: spec,
		isConsidered: map[string]bool{}, isAdded: map[string]bool{}, configured: map[string]bool{},
	}
}

func (l Loader) expandPath(ctx context.Context, spec Spec) ([]Spec, error) {
	// The folder that the pattern starts in may have a * of its own.
	fixed, _, _ := strings.Cut(filepath.ToSlash(spec.Source), "*")
	fixed = fixed[:strings.LastIndex(fixed, "/")+1]
	rest := strings.TrimRight(filepath.ToSlash(spec.Source)[len(fixed):], "/")
	if _, err := compilePattern(rest); err != nil {
		return nil, err
	}

	walk := l.newWalk(ctx, spec)
	walk.visit(walk.repository.Resolve(fileio.Resolve(spec.Dir, cmp.Or(fixed, "."))), strings.Split(rest, "/"), nil)
	return walk.result()
}

// expandStack returns the units of a source that is a Terragrunt stack, and any other source as it is.
func (l Loader) expandStack(ctx context.Context, spec Spec) ([]Spec, error) {
	if spec.Source == "" || spec.Source == Stdin || strings.Contains(spec.Source, "://") {
		return []Spec{spec}, nil
	}
	walk := l.newWalk(ctx, spec)
	dir := walk.repository.Resolve(fileio.Resolve(spec.Dir, spec.Source))
	if !walk.repository.IsDir(dir) || !walk.repository.IsStack(dir) || walk.repository.HasConfig(dir) {
		return []Spec{spec}, nil
	}

	walk.visit(dir, nil, nil)
	matches, err := walk.result()
	if err == nil && len(matches) == 0 {
		err = noMatch(spec, dir, "this Terragrunt stack lists no unit, or needs values from another")
	}
	return matches, err
}

func (w *folderWalk) result() ([]Spec, error) {
	var paths []string
	for _, match := range w.matches {
		paths = append(paths, match.Source)
	}
	isIngredient := w.repository.Ingredients(paths)

	matches := slices.DeleteFunc(w.matches, func(match Spec) bool { return isIngredient[match.Source] })
	slices.SortStableFunc(matches, func(a, b Spec) int { return strings.Compare(a.Source, b.Source) })
	return matches, w.ctx.Err()
}

// visit goes on from path, where wildcards has what those before segments matched.
func (w *folderWalk) visit(path string, segments, wildcards []string) {
	if w.ctx.Err() != nil {
		return
	}
	if err := checkReachable(path); err != nil {
		w.fail(path, wildcards, err)
		return
	}
	if !w.repository.IsDir(path) {
		if len(segments) == 0 && fileio.Exists(path) && !workdir.IsSettingsFile(path) {
			w.add(path, wildcards, nil)
		}
		return
	}
	if err := w.repository.CheckStack(path); err != nil {
		w.fail(path, wildcards, err)
	}

	switch {
	case len(segments) == 0:
		w.considerFolder(path, wildcards)
	case segments[0] == "**":
		w.visit(path, segments[1:], wildcards)
		w.descend(path, segments, wildcards)
	case strings.Contains(segments[0], "*"):
		w.visitMatching(path, segments, wildcards)
	default:
		w.visitNamed(path, segments, wildcards)
	}
}

// visitNamed also looks among a stack's units.
func (w *folderWalk) visitNamed(dir string, segments, wildcards []string) {
	named := fileio.Join(dir, segments[0])
	w.visit(named, segments[1:], wildcards)

	for _, generated := range w.repository.Generated(dir) {
		if generated != named && filepath.Base(generated) == segments[0] {
			w.visit(generated, segments[1:], wildcards)
		}
	}
}

// checkReachable fails where a state may be behind a path, and cannot be seen. It is no failure that nothing is there.
func checkReachable(path string) error {
	_, err := os.Stat(path)
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return fault.WithoutPath(err)
	}
	if isLink(path) {
		return errors.New("it is a symbolic link that leads nowhere")
	}
	return nil
}

func isLink(path string) bool {
	info, err := os.Lstat(filepath.Clean(path))
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

func (w *folderWalk) visitMatching(dir string, segments, wildcards []string) {
	matcher, _ := compilePattern(segments[0])
	for _, child := range w.children(dir, wildcards) {
		matched := matcher.match(filepath.Base(child))
		if matched != nil && (segments[0] != "*" || w.suitsBareWildcard(child, segments[1:])) {
			w.visit(child, segments[1:], slices.Concat(wildcards, matched))
		}
	}
}

// descend does not go on below a symbolic link, which may lead in a circle.
func (w *folderWalk) descend(dir string, segments, wildcards []string) {
	for _, child := range w.children(dir, wildcards) {
		remaining := segments
		if isLink(child) || !w.repository.IsDir(child) {
			remaining = segments[1:]
		}
		if w.suitsBareWildcard(child, remaining) {
			w.visit(child, remaining, slices.Concat(wildcards, []string{filepath.Base(child)}))
		}
	}
}

// children lists what a wildcard can match in a folder. A stack's units count as its own.
func (w *folderWalk) children(dir string, wildcards []string) []string {
	names, err := w.repository.Names(dir)
	if err != nil {
		w.fail(dir, wildcards, err)
	}

	paths := w.repository.Generated(dir)
	for _, name := range names {
		if !strings.HasPrefix(name, ".") && name != workdir.StateFile+".d" && !isByproduct(name) {
			paths = append(paths, fileio.Join(dir, name))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// suitsBareWildcard is false for a file that * or ** should leave: one that is not named as a state, or that belongs to
// its folder's configuration.
func (w *folderWalk) suitsBareWildcard(path string, remaining []string) bool {
	dir := filepath.Dir(path)
	switch {
	case w.repository.IsDir(path):
		return true
	case checkReachable(path) != nil:
		// It may stand for a folder, unless it is named like a file of the configuration around it.
		return filepath.Ext(path) == "" || !w.isConfigured(dir)
	}
	return len(remaining) == 0 && strings.HasSuffix(path, ".tfstate") && !w.isConfigured(dir)
}

func (w *folderWalk) isConfigured(dir string) bool {
	answer, isKnown := w.configured[dir]
	if !isKnown {
		answer = w.repository.HasConfig(dir) || w.query.IsRoot(dir)
		w.configured[dir] = answer
	}
	return answer
}

// considerFolder takes a folder that has a state. A stack stands for all of its units, however deep they lie.
func (w *folderWalk) considerFolder(dir string, wildcards []string) {
	if w.isConsidered[dir] {
		return
	}
	w.isConsidered[dir] = true

	if err := w.checkReadable(dir); err != nil {
		w.fail(dir, wildcards, err)
	} else if w.hasState(dir) {
		w.add(dir, wildcards, nil)
	}
	for _, child := range w.repository.Generated(dir) {
		w.visit(child, nil, slices.Concat(wildcards, []string{filepath.Base(child)}))
	}
}

// checkReadable fails if it cannot be seen whether a folder has a state.
func (w *folderWalk) checkReadable(dir string) error {
	names, err := w.repository.Names(dir)
	for _, name := range names {
		if !terragrunt.IsConfigName(name) && (name != workdir.StateFile || w.hasState(dir)) {
			continue
		}
		if err := checkReachable(filepath.Join(dir, name)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return err
}

func (w *folderWalk) hasState(dir string) bool {
	if w.repository.HasConfig(dir) {
		return w.repository.IsUnit(dir)
	}
	return fileio.IsDir(dir) && (w.query.IsRoot(dir) || w.spec.isSurveyed && w.query.LooksLikeRoot(dir))
}

// fail adds a row for a place that may hide states, so that they are not left out in silence.
func (w *folderWalk) fail(path string, wildcards []string, cause error) {
	if strings.Join(wildcards, "") == "" {
		wildcards = []string{filepath.Base(fileio.Absolute(path))}
	}
	err := fmt.Errorf("%s: %w", path, cause)
	if fault.AdviceOf(err) == nil {
		err = fault.Hint(err, "a state may be hidden there; mend it, or narrow the pattern")
	}
	w.add(path, wildcards, err)
}

func (w *folderWalk) add(path string, wildcards []string, err error) {
	if w.isAdded[path] {
		return
	}
	w.isAdded[path] = true

	// The path starts at the working directory now.
	match := w.spec.asMatch(path, wildcards)
	match.Dir, match.failure = "", err
	w.matches = append(w.matches, match)
}
