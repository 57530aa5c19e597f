package remote

import (
	"cmp"
	"context"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// lockReply is a workspace with its holder included, if the token may see that.
type lockReply struct {
	Data     item
	Included []item
}

func (workspaceOf naming) lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	found, err := workspaceOf.find(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}
	if found.Attributes.Locked == nil {
		return backends.Lock{}, fault.New(backends.ErrNoLock, "this host cannot show its lock")
	}

	isFirstLook := found.isLockReported.CompareAndSwap(false, true)
	if isFirstLook && !found.isLocked() {
		return backends.Lock{}, nil
	}

	var reply lockReply
	if err := found.api.GetJSON(ctx, found.address+"?include=locked_by", &reply); err != nil {
		return backends.Lock{}, connect.HintDenied(err, found.api.credential, "it must be able to see the workspace")
	}
	if reply.Data.Attributes.Locked == nil {
		return backends.Lock{}, errNotTheAPI
	}
	return reply.lock(), nil
}

func (r lockReply) lock() backends.Lock {
	if !r.Data.isLocked() {
		return backends.Lock{}
	}
	// With no word on the holder, it may be applying.
	if len(r.Included) == 0 {
		return backends.Lock{Held: true}
	}

	holder := r.Included[0]
	found := backends.Lock{Held: true, Who: cmp.Or(holder.Attributes.Username, holder.Attributes.Name, holder.ID)}
	switch mode := r.Data.Attributes.ExecutionMode; {
	case holder.Type == "runs":
		found.Operation = operationOfRun(holder.Attributes.Status)
		found.Since = holder.created()
	case mode == "remote", mode == "agent":
		// Here only runs apply. Where execution is local, an apply locks in the name of its user or team.
		found.Operation = backends.OperationReserve
	}
	return found
}

// operationOfRun calls a run a plan unless it is applying, since it may await approval for days with the lock.
func operationOfRun(status string) string {
	switch status {
	case "":
		return ""
	case "applying":
		return "apply"
	}
	return backends.OperationPlan
}
