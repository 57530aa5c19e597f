package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/secrets"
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
	Values []*estate.Value
	States []*estate.State
}

// ErrLooksLikeAddress marks a missing output that was probably meant as a resource. Each front end has its own way to
// ask for one.
var ErrLooksLikeAddress = errors.New("looks like a reference to a resource")

// Lookup returns the value at each path, with one read for all.
func (a App) Lookup(ctx context.Context, c config.Config, terms Terms) (Found, error) {
	selection, err := a.Read(ctx, c)
	switch inModule := slices.IndexFunc(terms.Texts, isModuleOutput); {
	case errors.Is(err, outputs.ErrNoOutput) && inModule >= 0:
		return Found{}, inChildModule(err, terms.Texts[inModule])
	case errors.Is(err, outputs.ErrNoOutput) && slices.ContainsFunc(terms.Texts, ref.LooksLikeAddress):
		return Found{}, fault.Mark(ErrLooksLikeAddress, err)
	case err != nil:
		return Found{}, err
	}

	resolver := selection.Resolver(selection.Chosen, secrets.Used)
	return terms.find(selection, func(path string) (*estate.Value, error) {
		found, err := resolver.Resolve(path)
		switch {
		case !errors.Is(err, query.ErrNoSuchName):
		case isModuleOutput(path):
			err = inChildModule(err, path)
		case ref.LooksLikeAddress(path):
			err = fault.Mark(ErrLooksLikeAddress, err)
		}
		return found, err
	})
}

// isModuleOutput is true for module.NAME.OUTPUT, which is too short to name a resource.
func isModuleOutput(text string) bool {
	address, err := ref.ParseAddress(text)
	return strings.HasPrefix(text, "module.") && (err != nil || address.Type == "module")
}

func inChildModule(err error, text string) error {
	return fault.Hint(fault.Reword(err, fmt.Sprintf("%q is a child module's output, and no state holds those", text)),
		"pass it on with an `output` block in the root module, and apply")
}

// LookupResources returns the value at each address, with one read for all. The states need have no outputs.
func (a App) LookupResources(ctx context.Context, c config.Config, terms Terms) (Found, error) {
	for _, text := range terms.Texts {
		if err := ref.CheckAddress(text); err != nil {
			return Found{}, err
		}
	}

	selection, err := a.readResources(ctx, c, wanted{addresses: terms.Texts})
	if err != nil {
		return Found{}, err
	}
	return terms.find(selection, selection.ResolveAddress)
}

func (t Terms) find(selection query.Selection, resolve func(text string) (*estate.Value, error)) (Found, error) {
	found := Found{States: selection.States}
	for _, text := range t.Texts {
		value, err := resolve(text)
		switch {
		case t.Default != nil && query.IsMissingName(err):
			value = &estate.Value{JSON: t.Default}
		case err != nil:
			return Found{}, err
		case !selection.Gate.Allows(value, secrets.Used):
			return Found{}, fault.Hint(fmt.Errorf("%q is sensitive, and `sensitive` is set to false", value.InGroup()),
				"set it to true, or leave it out")
		}
		found.Values = append(found.Values, value)
	}
	return found, nil
}

// Addresses lists every live instance, as LookupResources takes them.
func (a App) Addresses(ctx context.Context, c config.Config) ([]string, error) {
	selection, err := a.readResources(ctx, c, wanted{everyAddress: true})
	if err != nil {
		return nil, err
	}

	var addresses []string
	for _, state := range selection.States {
		if err := query.CheckHasResources(state); err != nil {
			return nil, err
		}
		for _, address := range estate.VisitorOf[*query.Lister](state).Addresses {
			addresses = append(addresses, ref.Ref{State: state.Name, Name: address}.String())
		}
	}

	if len(addresses) == 0 && !selection.AllowsEmpty() {
		return nil, fault.HintWith(selection.Locate(fault.New(outputs.ErrNoOutput, "there is no live resource")),
			"the state may be destroyed, not yet applied, or the wrong workspace; %s accepts it", fault.TurnOn("allow_empty"))
	}
	return addresses, nil
}
