package app

import (
	"context"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/outputs"
)

// ReadOne reads one state whole, secrets included, for a Go caller. Its arguments are a lookup's. No config file and
// no TFOUT_ variable has a say.
func (a App) ReadOne(ctx context.Context, arguments map[string]any) (*outputs.State, error) {
	call, err := config.FromArguments(arguments, config.Lookup)
	if err != nil {
		return nil, err
	}
	c, err := a.Configure(ctx, call, config.Defaults{Release: true})
	if err != nil {
		return nil, err
	}

	states, err := a.Read(ctx, c)
	if err != nil {
		return nil, err
	}
	if len(states.Loaded) != 1 {
		return nil, fault.Usage("the pattern matches %d states, and one is needed", len(states.Loaded))
	}

	state := states.Loaded[0].State
	for i := range state.Outputs {
		state.Outputs[i].Namespace = states.Loaded[0].Spec.Name
	}
	return &state, nil
}
