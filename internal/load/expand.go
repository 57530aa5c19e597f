package load

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

// expand returns a spec that is neither a pattern nor a Terragrunt stack as it is.
func (l Loader) expand(ctx context.Context, spec Spec) ([]Spec, error) {
	switch {
	case !strings.Contains(spec.Source, "*"):
		return l.expandStack(ctx, spec)
	case isURL(spec.Source):
		return l.expandURL(ctx, spec)
	case strings.Contains(spec.Source, "://") || fileio.Exists(fileio.Resolve(spec.Dir, spec.Source)):
		return []Spec{spec}, nil
	}

	hint := "a folder matches if it is a Terragrunt unit, or has a backend block or a state"
	if workdir.IsSettingsFile(spec.Source) {
		hint = "such files are not states, so match their folders and give the file as a backend setting"
	}

	matches, err := l.expandPath(ctx, spec)
	if err == nil && len(matches) == 0 {
		err = noMatch(spec, fileio.Resolve(spec.Dir, spec.Source),
			hint)
	}
	return matches, err
}

func noMatch(spec Spec, shown, hint string) error {
	if spec.AllowEmpty {
		return nil
	}
	return fault.HintWith(fault.New(backends.ErrNotFound, "no state matches %s", shown),
		hint+"; %s accepts none", fault.TurnOn("allow_empty"))
}

// asMatch returns the spec of one match of a pattern.
func (s Spec) asMatch(source string, wildcards []string) Spec {
	s.Source, s.IsMatch, s.Name = source, true, ref.StateName(append([]string{s.Name}, wildcards...)...)
	return s
}

func (l Loader) expandURL(ctx context.Context, spec Spec) ([]Spec, error) {
	whole, err := l.find(ctx, spec)
	if err != nil {
		return nil, err
	}
	if !l.canList(whole) || !strings.Contains(whole.location, "*") {
		return []Spec{spec}, nil
	}
	if spec.Workspace.Asked != "" {
		return nil, fault.Hint(fault.Usage("a workspace cannot apply to the pattern %s", whole.location),
			"put the workspace's own path in the pattern")
	}
	matcher, err := compilePattern(whole.location)
	if err != nil {
		return nil, err
	}

	objects, err := l.list(ctx, whole)
	isExact := slices.ContainsFunc(objects, func(object backends.Listed) bool { return object.Location == whole.location })
	switch {
	case isExact, errors.Is(err, backends.ErrDenied) && l.exists(ctx, whole):
		return []Spec{spec}, nil
	case err != nil:
		return nil, err
	}

	matches := matchObjects(spec, whole.Source, matcher, objects)
	if len(matches) == 0 {
		return nil, noMatch(spec, whole.location, "* stays within one segment of the path, and ** takes any number")
	}
	return matches, nil
}

func (l Loader) canList(found target) bool {
	driver, _ := l.Drivers.Find(found.Source.Backend)
	return driver.List != nil
}

func (l Loader) list(ctx context.Context, whole target) ([]backends.Listed, error) {
	l.progress.listing.Store(&whole.location)
	pauses := backoff{loader: l, location: whole.location}
	objects, err := retry(ctx, pauses, func() ([]backends.Listed, error) { return l.Drivers.List(ctx, whole.Source) })
	if ctx.Err() == nil {
		l.progress.listing.Store(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", whole.location, err)
	}

	slices.SortFunc(objects, func(a, b backends.Listed) int { return strings.Compare(a.Location, b.Location) })
	return objects, nil
}

// exists is for an object whose name looks like a pattern, read by someone who may not list.
func (l Loader) exists(ctx context.Context, found target) bool {
	stream, err := l.Drivers.Open(ctx, found.Source)
	return err == nil && stream.Close() == nil
}

func matchObjects(spec Spec, source backends.Source, matcher pattern, objects []backends.Listed) (matches []Spec) {
	for _, object := range objects {
		wildcards := matcher.match(object.Location)
		if wildcards == nil || object.Empty && !object.Locked || isByproduct(object.Location) {
			continue
		}

		listed := source
		listed.Settings = maps.Clone(source.Settings)
		maps.Copy(listed.Settings, object.Settings)
		match := spec.asMatch(object.Location, wildcards)
		match.listed = &listed
		matches = append(matches, match)
	}
	return matches
}

func checkNames(targets []target) error {
	type key struct{ group, name string }
	firsts := map[key]Spec{}
	for _, found := range targets {
		spec := found.spec
		first, isTaken := firsts[key{spec.Group, spec.Name}]
		switch {
		case spec.Name == "" && spec.IsMatch:
			return fault.Hint(fault.Usage("%s has no name, since the pattern's wildcards matched nothing of it", spec.Source),
				"give the pattern a name, as in NAME=PATTERN")
		case spec.Name != "" && isTaken:
			return fault.Hint(
				fault.Usage("two states are named %q: %s and %s", spec.Name, first.shown(), spec.shown()),
				"give each pattern a name, as in prod=PATTERN, or narrow it")
		}
		firsts[key{spec.Group, spec.Name}] = spec
	}
	return nil
}

// shown leaves out a URL as it was written, which may hold a password.
func (s Spec) shown() string {
	if s.IsMatch {
		return s.Source
	}
	return "the source from " + s.Origin
}
