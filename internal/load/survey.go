package load

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/terraform/terragrunt"
)

// Surveyed is one state of a survey. Of a state that was not read, only the spec, the location and perhaps the
// lock are set.
type Surveyed struct {
	Loaded
	Err error
}

// Depth says how far a survey goes.
type Depth int

// The depths. Offline contacts no store.
const (
	Online Depth = iota
	Offline
)

var errOffline = fault.Usage("it needs a request, and this listing is offline")

// Survey lists every state at or below the sources. A state that fails is a row with an error.
func (l Loader) Survey(ctx context.Context, request Request, depth Depth) ([]Surveyed, error) {
	ctx, cancel := l.begin(ctx, request)
	defer cancel()
	if depth == Offline {
		l.units.AccountID = func(context.Context, environ.Env) (string, error) { return "", errOffline }
		l.units.Outputs = func(context.Context, string) (map[string]terragrunt.Output, error) { return nil, errOffline }
	}

	outcomes, err := withinLimit(ctx, request, func(ctx context.Context) (findings []outcome, err error) {
		for _, spec := range request.Specs {
			spec.IfLocked = IgnoreLock
			if depth == Online {
				spec.IfLocked = ShowLock
			}

			specs, err := l.expandBelow(ctx, spec, depth)
			if err != nil {
				return nil, err
			}
			findings = append(findings, l.findAll(ctx, specs)...)
		}
		return findings, nil
	})
	if err != nil {
		return nil, err
	}
	if depth == Online {
		outcomes = l.readAll(ctx, request, outcomes)
	}

	var rows []Surveyed
	for _, read := range slices.DeleteFunc(outcomes, outcome.isStray) {
		read.state.Spec, read.state.Location = read.from.spec, read.from.location
		rows = append(rows, Surveyed{read.state, read.err})
	}
	return rows, ctx.Err()
}

// expandBelow is expand, but also takes a bucket, a prefix or a folder of states for all that is below it.
func (l Loader) expandBelow(ctx context.Context, spec Spec, depth Depth) ([]Spec, error) {
	if !isURL(spec.Source) {
		dir := fileio.Resolve(spec.Dir, spec.Source)
		if spec.Source != "" && fileio.IsDir(dir) {
			spec.Source, spec.Dir = "**", dir
		}
		return l.expand(ctx, spec)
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
	case depth == Offline && (isPattern || writtenErr != nil):
		return nil, fault.Usage("listing %s: %w", cmp.Or(written.location, whole.location), errOffline)
	case isPattern:
		return l.expand(ctx, spec)
	case writtenErr == nil && (depth == Offline || spec.Workspace.Asked != "" || l.exists(ctx, written)):
		return []Spec{spec}, nil
	}
	return l.expand(ctx, below)
}
