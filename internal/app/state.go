package app

import (
	"context"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/outputs"
)

// ReadOne reads one state whole, secrets included, for a Go caller. No config file and no TFOUT_ variable has
// a say.
func (a App) ReadOne(ctx context.Context, options config.Typed) (*outputs.State, error) {
	call, err := config.FromTyped(options)
	if err != nil {
		return nil, err
	}
	c, err := a.Configure(ctx, call, config.Defaults{Use: secrets.Used})
	if err != nil {
		return nil, err
	}

	selection, err := a.Read(ctx, c)
	if err != nil {
		return nil, err
	}
	if len(selection.States) != 1 {
		return nil, fault.Usage("the pattern matches %d states, and one is needed", len(selection.States))
	}

	state := selection.States[0]
	return &outputs.State{
		Serial: state.Serial, Lineage: state.Lineage, Outputs: estate.Outputs(state.Values),
		OutputsOnly: state.OutputsOnly, HasResources: state.HasResources,
	}, nil
}
