package remote

import (
	"cmp"
	"context"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// lockedWorkspace is a workspace with its holder included, which is a run, a user or a team.
type lockedWorkspace struct {
	Data     struct{ Attributes struct{ Locked *bool } }
	Included []struct {
		ID, Type   string
		Attributes struct {
			Username, Name string
			CreatedAt      string `json:"created-at"`
		}
	}
}

// lock counts a run that is still planning, since it keeps the lock for its apply.
func (workspaceOf naming) lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	name, err := workspaceOf(config)
	if err != nil {
		return backends.Lock{}, err
	}
	s, err := dial(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}

	var reply lockedWorkspace
	address := s.url("organizations", config.Text("organization"), "workspaces", name)
	err = s.GetJSON(ctx, address+"?include=locked_by", &reply)
	switch {
	case err != nil:
		return backends.Lock{}, connect.HintDenied(err, s.credential, "it must be able to see the workspace")
	case reply.Data.Attributes.Locked == nil:
		return backends.Lock{}, fault.New(backends.ErrNoLock, "this host cannot show its lock")
	}

	found := backends.Lock{Held: *reply.Data.Attributes.Locked}
	for _, holder := range reply.Included {
		found.Who = cmp.Or(holder.Attributes.Username, holder.Attributes.Name, holder.ID)
		if holder.Type == "runs" {
			found.Since, _ = time.Parse(time.RFC3339, holder.Attributes.CreatedAt)
		}
	}
	return found, nil
}
