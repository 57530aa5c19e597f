package load

import (
	"cmp"
	"context"
	"iter"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/workers"
)

// readHistory returns a row that has the state's versions, and nothing else.
func (r *reader) readHistory(ctx context.Context, from target) *estate.State {
	var history []estate.Version
	err := r.withVersions(ctx, from, func(versions iter.Seq2[backends.Version, error]) error {
		history = nil
		for version, err := range versions {
			if err != nil {
				return err
			}
			history = append(history, estate.Version{Version: version})
			if len(history) == r.maxVersions {
				break
			}
		}
		return nil
	})
	if err != nil {
		return from.failed(err)
	}

	workers.Each(len(history), maxConcurrentReads, func(i int) {
		defer fault.Recover(&history[i].Err)
		serial, err := r.serialOf(ctx, from, history[i].Version)
		if history[i].Err = err; err == nil {
			history[i].Serial = &serial
		}
	})

	state := from.row()
	state.History, state.Err = history, cmp.Or(ctx.Err(), r.checkFile(from))
	return state
}
