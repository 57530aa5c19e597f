package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/inventory"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/query"
)

// This file has the stages that every job starts with: load, judge, check the contract, select.

// wanted is what a job needs of the resources, beyond the config's attributes.
type wanted struct {
	addresses []string
	// hosts is set for an inventory that takes hosts from resources.
	hosts *inventory.Plan
	// compared is set for an inventory that is compared with another moment, now or through a baseline.
	compared *inventory.Plan
	// everyAddress lists all the instances.
	everyAddress bool
	// comparison is set for a job that may look at other moments.
	comparison *comparison
}

// Read reads the states and applies the filters. A state with no outputs is an error, unless that is allowed.
func (a App) Read(ctx context.Context, c config.Config) (query.Selection, error) {
	selection, err := a.gatherChecked(ctx, c, wanted{})
	if err != nil {
		return query.Selection{}, err
	}

	err = cmp.Or(selection.CheckNamesAcrossGroups(), selection.CheckSomethingLeft())
	for _, state := range selection.States {
		err = cmp.Or(err, query.CheckNotEmpty(state))
	}
	if err != nil {
		return query.Selection{}, err
	}
	return selectOutputs(c, selection)
}

// readResources is Read for a job that needs no outputs.
func (a App) readResources(ctx context.Context, c config.Config, extra wanted) (query.Selection, error) {
	selection, err := a.gatherChecked(ctx, c, extra)
	if err == nil {
		err = selection.CheckNamesAcrossGroups()
	}
	if err != nil {
		return query.Selection{}, err
	}
	return selection.Select(c.Filter)
}

// selectOutputs is for every job but the inventory, which has more names that `release` may mean.
func selectOutputs(c config.Config, selection query.Selection) (query.Selection, error) {
	selection, err := selection.Select(c.Filter)
	if err != nil || c.MayReleaseHostVariables {
		return selection, err
	}

	// An output that a filter leaves out still counts, so that `only` can narrow a config file that releases another.
	return selection, selection.Locate(selection.Gate.CheckNames(slices.Values(selection.All())))
}

// gatherChecked also holds the states to the contract.
func (a App) gatherChecked(ctx context.Context, c config.Config, extra wanted) (query.Selection, error) {
	selection, err := a.gather(ctx, c, extra)
	if err != nil {
		return query.Selection{}, err
	}
	return selection, a.checkContract(c, selection)
}

func (a App) checkContract(c config.Config, selection query.Selection) error {
	verdict, err := contract.Check(selection, c.Filter.Expect, nil, a.Notes)
	return cmp.Or(err, verdict.Err())
}

// gather reads the states, and judges them.
func (a App) gather(ctx context.Context, c config.Config, extra wanted) (query.Selection, error) {
	states, err := a.loadAll(ctx, c, extra.withAttributes(c))
	if err != nil {
		return query.Selection{}, err
	}
	return query.Gather(states, c.Filter)
}

// loadAll makes the one pass over each state. Any failure fails it, unless the state is optional and absent.
func (a App) loadAll(ctx context.Context, c config.Config, extra wanted) ([]*estate.State, error) {
	request := load.Request{NewVisitors: extra.newVisitors}
	if extra.comparison != nil {
		request.Since = extra.comparison.assign
	}

	states, err := a.load(ctx, c, request)
	return states, cmp.Or(err, load.Failure(states))
}

func (w wanted) withAttributes(c config.Config) wanted {
	w.addresses = slices.Clone(w.addresses)
	for _, attribute := range c.Filter.Attributes {
		w.addresses = append(w.addresses, attribute.Address)
	}
	return w
}

func (w wanted) newVisitors(entry estate.Entry) (visitors []estate.Visitor) {
	if finder := query.NewFinderFor(entry, w.addresses); finder != nil {
		visitors = append(visitors, finder)
	}
	if w.hosts != nil {
		visitors = append(visitors, w.hosts.NewCollector(entry))
	}
	if w.compared != nil {
		if finder := w.compared.NewMachineFinder(entry); finder != nil {
			visitors = append(visitors, finder)
		}
	}
	if w.everyAddress {
		visitors = append(visitors, new(query.Lister))
	}
	if w.comparison != nil {
		visitors = append(visitors, w.comparison.newWitnesses(entry)...)
	}
	return visitors
}

// Survey lists the states at and below the sources, with those that fail. Its purpose is one of the two surveys.
func (a App) Survey(ctx context.Context, c config.Config, purpose load.Purpose) ([]*estate.State, error) {
	return a.load(ctx, c, load.Request{Purpose: purpose})
}

// load completes a request from the config.
func (a App) load(ctx context.Context, c config.Config, request load.Request) ([]*estate.State, error) {
	request.Specs, request.AllowCommands = c.States, c.AllowCommands
	request.Timeout, request.Started = c.Timeout, a.started
	if a.OnRead != nil {
		request.Progress = new(load.Progress)
		done := a.OnRead(request.Progress)
		defer done()
	}
	return a.Loader.Read(ctx, request)
}
