package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/outputs"
)

// This file has the jobs that find single values.

// Terms is what a lookup asks for: paths into outputs, or addresses of resources.
type Terms struct {
	Texts []string
	// Default, if set, stands in for one that its state lacks.
	Default json.RawMessage
}

// Found has a value for each term, in their order.
type Found struct {
	Values []outputs.Output
	Loaded []load.Loaded
}

// ErrLooksLikeAddress marks a missing output that was probably meant as a resource. Each front end has its own way to
// ask for one.
var ErrLooksLikeAddress = errors.New("looks like a reference to a resource")

// Lookup returns the value at each path, with one read for all.
func (a App) Lookup(ctx context.Context, c config.Config, terms Terms) (Found, error) {
	states, index, err := a.index(ctx, c, terms.Texts)
	if err != nil {
		return Found{}, err
	}
	return terms.find(states, func(path string) (query.Output, error) { return findOutput(index, path) })
}

// Get is Lookup for one path, in a call that may have a prefix.
func (a App) Get(ctx context.Context, c config.Config, path string) (Found, error) {
	states, index, err := a.index(ctx, c, []string{path})
	if err != nil {
		return Found{}, err
	}

	// 0.1.0 took a prefixed name that no output has, and scripts may rely on that.
	prefix := c.PrefixOr("")
	if !index.Knows(path) {
		path = cmp.Or(strings.TrimPrefix(path, prefix), path)
	}
	found, err := Terms{Texts: []string{path}}.find(states, func(path string) (query.Output, error) {
		return findOutput(index, path)
	})
	if err == nil && prefix != "" {
		a.Warn(fmt.Sprintf("get takes Terraform's own names and ignores the prefix %s: this is the output %s",
			prefix, found.Values[0].FullName()))
	}
	return found, err
}

func (a App) index(ctx context.Context, c config.Config, paths []string) (States, *query.Index, error) {
	states, err := a.Read(ctx, c)
	if errors.Is(err, outputs.ErrNoOutput) && slices.ContainsFunc(paths, query.LooksLikeAddress) {
		err = fault.Mark(ErrLooksLikeAddress, err)
	}
	if err != nil {
		return States{}, nil, err
	}
	return states, states.Selection.Index(states.Selection.Chosen), nil
}

func findOutput(index *query.Index, path string) (query.Output, error) {
	found, err := index.Find(path)
	if errors.Is(err, query.ErrNoSuchName) && query.LooksLikeAddress(path) {
		err = fault.Mark(ErrLooksLikeAddress, err)
	}
	return found, err
}

// LookupResources returns the value at each address, with one read for all. The states need have no outputs.
func (a App) LookupResources(ctx context.Context, c config.Config, terms Terms) (Found, error) {
	for _, text := range terms.Texts {
		if err := query.CheckAddress(text); err != nil {
			return Found{}, err
		}
	}

	states, err := a.read(ctx, c, wanted{addresses: terms.Texts}, query.CheckNamesAcrossGroups)
	if err != nil {
		return Found{}, err
	}
	return terms.find(states, func(text string) (query.Output, error) {
		return query.FindAddress(states.Selection.States, text)
	})
}

func (t Terms) find(states States, find func(text string) (query.Output, error)) (Found, error) {
	found := Found{Loaded: states.Loaded}
	for _, text := range t.Texts {
		value, err := find(text)
		switch {
		case t.Default != nil && query.IsMissingName(err):
			value.Value = t.Default
		case err != nil:
			return Found{}, err
		case value.Withheld:
			return Found{}, fault.Hint(fmt.Errorf("%q is sensitive, and `sensitive` is set to false", value.FullName()),
				"set it to true, or leave it out")
		}
		found.Values = append(found.Values, value.Output)
	}
	return found, nil
}

// Addresses lists every live instance, as LookupResources takes them.
func (a App) Addresses(ctx context.Context, c config.Config) ([]string, error) {
	states, err := a.read(ctx, c, wanted{everyAddress: true}, query.CheckNamesAcrossGroups)
	if err != nil {
		return nil, err
	}

	var addresses []string
	for i, state := range states.Selection.States {
		if err := state.CheckHasResources(); err != nil {
			return nil, err
		}
		for _, address := range states.visitors[i].addresses {
			addresses = append(addresses, strings.TrimPrefix(state.Name+"."+address, "."))
		}
	}

	if len(addresses) == 0 && !allowsEmpty(c) {
		return nil, fault.HintWith(states.Selection.Locate(fault.New(outputs.ErrNoOutput, "there is no live resource")),
			"the state may be destroyed, not yet applied, or the wrong workspace; %s accepts it", fault.TurnOn("allow_empty"))
	}
	return addresses, nil
}
