package scaffold

import (
	"cmp"
	"slices"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/terraform/variant"
)

// withLikelyWorkspaces replaces a stack whose workspaces could not be listed, and whose code depends on them, by one
// entry for each that it probably has. A wrong guess names a workspace that does not exist, which is an error when it
// is read.
func withLikelyWorkspaces(entries []*Entry, words vocabulary) (all []*Entry) {
	known := environmentsOf(entries)
	for _, entry := range entries {
		names := entry.likelyWorkspaces(words.given, known)
		if len(names) == 0 {
			all = append(all, entry)
		}

		for _, name := range names {
			guess := *entry
			guess.Workspace, guess.Environment, guess.IsRead, guess.IsGuess = name, name, false, true
			guess.State = &estate.State{Err: cmp.Or(entry.stack.Unlisted, entry.Err)}
			all = append(all, &guess)
		}
	}
	return all
}

func (e *Entry) likelyWorkspaces(given, known []string) []string {
	if e.stack.Unlisted == nil || e.Environment != "" {
		return nil
	}

	var selected []string
	if e.Workspace != "" && e.Workspace != backends.DefaultWorkspace {
		selected = []string{e.Workspace}
	}
	hinted, usesWorkspaces := variant.WorkspaceHints(e.Path)

	switch {
	case !usesWorkspaces && selected == nil:
		return nil
	case len(given) > 0:
		return given
	case len(hinted) == 0:
		hinted = known
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(hinted, selected))))
}
