package app

import (
	"context"
	"slices"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
)

// Search is where a text was found.
type Search struct {
	Hits []query.Hit
	// Searched counts the states that were read, and Failure is about the others.
	Searched int
	Failure  error
}

// Find searches the outputs and attributes of every state that can be read.
func (a App) Find(ctx context.Context, c config.Config, text string) (Search, error) {
	needle := query.NewNeedle(text)
	newVisitors := func(estate.Entry) []estate.Visitor { return []estate.Visitor{&query.Searcher{Needle: needle}} }
	for i := range c.States {
		c.States[i].Attributes = nil
	}

	states, err := a.load(ctx, c, load.Request{NewVisitors: newVisitors})
	if err != nil {
		return Search{}, err
	}

	// If one state cannot be found, none is read.
	failure := load.Failure(states)
	isUnread := func(state *estate.State) bool { return state.Err == nil && state.Visitors == nil }
	if slices.ContainsFunc(states, isUnread) {
		return Search{}, failure
	}

	selection, err := query.Gather(states, estate.Filter{})
	if err != nil {
		return Search{}, err
	}
	for _, state := range selection.States {
		if state.OutputsOnly {
			a.Notes.Warnf("%s: only its outputs were searched, since it has no resources in it", state.Location)
		}
	}
	return Search{Hits: selection.Search(needle), Searched: len(selection.States), Failure: failure}, nil
}
