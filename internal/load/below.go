package load

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/ref"
)

// ErrOffline is what an offline survey could not do.
var ErrOffline = fault.Usage("it needs a request, and this listing is offline")

// expandBelow is expand, but also takes a bucket, a prefix or a folder of states for all that is below it.
func (l Loader) expandBelow(ctx context.Context, spec Spec, purpose Purpose) ([]Spec, error) {
	if !isURL(spec.Source) {
		return l.expandBelowPath(ctx, spec)
	}

	written, writtenErr := l.find(ctx, spec)
	below := spec
	address, query, _ := strings.Cut(spec.Source, "?")
	below.Source = strings.TrimSuffix(strings.TrimSuffix(address, "/")+"/**?"+query, "?")
	whole, belowErr := l.find(ctx, below)

	isPattern := writtenErr == nil && l.canList(written) && strings.Contains(written.location, "*")
	switch {
	case !isPattern && (belowErr != nil || !l.canList(whole)):
		return []Spec{spec}, writtenErr
	case purpose == SurveyOffline && (isPattern || writtenErr != nil):
		return nil, fault.Usage("listing %s: %w", cmp.Or(written.location, whole.location), ErrOffline)
	case isPattern:
		return l.expand(ctx, spec)
	case writtenErr == nil && (purpose == SurveyOffline || spec.Workspace.Asked != "" || l.exists(ctx, written)):
		return []Spec{spec}, nil
	}

	matches, err := l.expand(ctx, below)
	for i := range matches {
		key := strings.TrimPrefix(matches[i].Source, strings.TrimSuffix(whole.location, "**"))
		matches[i].Name = nameBelow(spec.Name, key)
	}
	return matches, err
}

// nameBelow leaves out what every state's key has: env:/prod/app.tfstate is prod_app.
func nameBelow(prefix, key string) string {
	key = strings.NewReplacer("env:/", "", ".tfstateenv:", "/").Replace(key)
	short := key
	for _, ending := range []string{"/terraform.tfstate", "/default.tfstate", ".tfstate"} {
		short = strings.TrimSuffix(short, ending)
	}
	return ref.StateName(prefix, cmp.Or(short, key))
}

func (l Loader) expandBelowPath(ctx context.Context, spec Spec) ([]Spec, error) {
	if spec.Source == "" || spec.Source == Stdin || strings.Contains(spec.Source, "://") {
		return []Spec{spec}, nil
	}

	path := fileio.Resolve(spec.Dir, spec.Source)
	repository := l.units.Repository(ctx, l.query(spec))
	switch {
	case fileio.IsDir(path):
		spec.Source, spec.Dir = "**", path
	case strings.Contains(spec.Source, "*"):
		fixed, _, _ := strings.Cut(path, "*")
		path = filepath.Dir(fixed + "*")
	case !fileio.Exists(path) && !repository.IsDir(repository.Resolve(path)):
		// An offline survey opens nothing, so it would show this as a state.
		spec.failure = fault.New(backends.ErrNotFound, "%s: no such file or directory", fault.Argument(path))
		if !spec.Optional {
			return nil, spec.failure
		}
		return []Spec{spec}, nil
	}

	spec.isSurveyed = true
	matches, err := l.expand(ctx, spec)
	if err != nil || len(matches) == 0 || !matches[0].IsMatch {
		return matches, err
	}

	specs := l.expandStacks(ctx, spec, path, matches)
	if len(specs) == 0 {
		return nil, noMatch(spec, path, "it has only modules")
	}
	return specs, nil
}
