package kubernetes

import (
	"context"
	"net/url"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
)

// lock goes by the Lease's holder, since the Lease itself stays after an unlock.
func lock(ctx context.Context, config backends.Config) (backends.Lock, error) {
	api, err := dial(ctx, config)
	if err != nil {
		return backends.Lock{}, err
	}

	var lease struct {
		Metadata struct{ Annotations map[string]string }
		Spec     struct{ HolderIdentity string }
	}
	err = api.GetJSON(ctx, api.leases+"/"+url.PathEscape("lock-"+secretName(config)), &lease)
	if err != nil || lease.Spec.HolderIdentity == "" {
		return backends.Lock{}, connect.HintDenied(err, api.credential, "it needs get on leases in coordination.k8s.io")
	}
	return backends.HeldLock([]byte(lease.Metadata.Annotations["app.terraform.io/lock-info"])), nil
}
