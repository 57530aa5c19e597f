package remote

import (
	"context"
	"errors"
	"net/url"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

const toReadVersions = `it needs the workspace's "Read state versions" permission, and not only its outputs`

// versions goes by the run that each names. One that a local apply wrote names none.
func (workspaceOf naming) versions(
	ctx context.Context, config backends.Config, yield func(backends.Version) bool,
) error {
	found, err := workspaceOf.find(ctx, config)
	if err != nil {
		return err
	}
	query := url.Values{
		"filter[organization][name]": {config.Text("organization")},
		"filter[workspace][name]":    {found.Attributes.Name},
		"include":                    {"created_by"},
	}

	var newer *backends.Version
	// A version that is written meanwhile pushes the others along, so that a page may repeat some.
	isListed := map[string]bool{}
	for listed, err := range found.api.items(ctx, found.api.url("state-versions"), query) {
		if errors.Is(err, backends.ErrNotFound) {
			// The workspace exists, and the host answers 404 for what a token may not read.
			err = fault.New(backends.ErrDenied, "access denied (the host does not list the state's versions)")
		}
		if err != nil {
			return connect.HintDenied(err, found.api.credential, toReadVersions)
		}

		hasNoContent := listed.Attributes.Status == "pending" || listed.Attributes.Status == "discarded"
		if hasNoContent || isListed[listed.ID] {
			continue
		}
		isListed[listed.ID] = true

		version := backends.Version{
			ID: listed.ID, Written: listed.created(), Serial: listed.Attributes.Serial,
			Run: listed.Relationships.Run.Data.ID, Holder: listed.creator,
		}
		version.EndsRun = newer != nil && newer.Run != version.Run
		if !yield(version) {
			break
		}
		newer = &version
	}
	return nil
}

// openVersion has no fallback to the outputs API, which would give today's values.
func (w *workspace) openVersion(ctx context.Context, id string) (*backends.Stream, error) {
	version, err := w.api.get(ctx, w.api.url("state-versions", id))
	owner := version.Relationships.Workspace.Data.ID
	switch {
	case errors.Is(err, backends.ErrNotFound):
		return nil, fault.Hint(err, "check the ID, and the token: "+toReadVersions)
	case err != nil:
		return nil, connect.HintDenied(err, w.api.credential, toReadVersions)
	case owner != "" && owner != w.ID:
		return nil, fault.Hint(backends.ErrNotFound, "that ID is of another workspace's state")
	}

	stream, err := w.api.download(ctx, version)
	return stream, connect.HintDenied(err, w.api.credential, toReadVersions)
}
