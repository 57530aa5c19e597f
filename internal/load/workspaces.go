package load

import (
	"context"
	"errors"
	"slices"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/workers"
)

// This file gives a survey a row for each workspace of a folder.

// withWorkspaces lists them all at once. A folder whose store does not say keeps its one row, which then has the
// reason.
func (l Loader) withWorkspaces(ctx context.Context, request Request, targets []target) []target {
	// The states have still to be read, even if a store never answers.
	listCtx, cancel := context.WithTimeout(ctx, request.longestTimeout()/3)
	defer cancel()

	names := make([][]string, len(targets))
	workers.Each(len(targets), maxConcurrentReads, func(i int) {
		found := targets[i]
		if found.err != nil || found.spec.stack == nil {
			return
		}

		found.spec.stack.Workspace = found.Source.Workspace
		if found.spec.Workspace.Asked == "" && !found.isUnit {
			names[i], found.spec.stack.Unlisted = l.listWorkspaces(listCtx, request.Purpose, found)
		}
	})

	var all []target
	for i, found := range targets {
		if !slices.ContainsFunc(names[i], func(name string) bool { return name != backends.DefaultWorkspace }) {
			all = append(all, found)
			continue
		}
		for _, name := range names[i] {
			all = append(all, l.findAndTell(ctx, found.spec.inWorkspace(name)))
		}
	}
	return all
}

func (l Loader) listWorkspaces(ctx context.Context, purpose Purpose, found target) (names []string, err error) {
	defer fault.Recover(&err)
	driver, _ := l.Drivers.Find(found.Source.Backend)
	if purpose == SurveyOffline && driver.Name != "local" && driver.Workspaces != nil {
		return nil, ErrOffline
	}

	pauses := backoff{loader: l, location: found.location}
	names, err = retry(ctx, pauses, func() ([]string, error) { return l.Drivers.Workspaces(ctx, found.Source) })
	if errors.Is(err, backends.ErrNoWorkspaces) || IsAbsent(err) {
		return nil, nil
	}
	return names, err
}

func (s Spec) inWorkspace(name string) Spec {
	stack := *s.stack
	stack.Workspace = name
	s.stack = &stack

	s.Workspace = Workspace{Asked: name, Own: name, Origin: "the store's list"}
	if name != backends.DefaultWorkspace {
		s.Name = ref.StateName(s.Name, name)
	}
	return s
}
