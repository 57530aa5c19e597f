package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// readyWait spaces the caller's attempts out, since the host takes some seconds to process a new state.
const readyWait = 3 * time.Second

var errNotReady = fault.RetryAfter(fault.New(backends.ErrTemporary, "the host is still processing the latest state"),
	readyWait)

func (workspaceOf naming) open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	found, err := workspaceOf.find(ctx, config)
	if errors.Is(err, backends.ErrNotFound) && config.Object("workspaces").Has("name") {
		return nil, suggestWorkspaces(ctx, config, err)
	}
	if err != nil {
		return nil, err
	}
	if config.Version != "" {
		return found.openVersion(ctx, config.Version)
	}

	stream, err := found.openCurrent(ctx)
	return stream, connect.HintDenied(err, found.api.credential,
		"it must be able to read the workspace's state or its outputs")
}

// openCurrent tries the whole state first, since it has the lineage and the resources. The outputs API needs less
// permission.
func (w *workspace) openCurrent(ctx context.Context) (*backends.Stream, error) {
	var stream *backends.Stream
	version, stateErr := w.api.get(ctx, w.api.url("workspaces", w.ID, "current-state-version"))
	if stateErr == nil {
		stream, stateErr = w.api.download(ctx, version)
	}
	// The host answers 404 for what a token may not read.
	if !errors.Is(stateErr, backends.ErrNotFound) && !errors.Is(stateErr, backends.ErrDenied) {
		return stream, stateErr
	}

	outputs, err := w.api.outputsAlone(ctx, w.ID)
	if errors.Is(err, backends.ErrNotFound) {
		return nil, stateErr
	}
	if err != nil {
		return nil, err
	}
	return &backends.Stream{
		ReadCloser: outputs, Credential: w.api.credential + ", through the outputs API", Written: version.created(),
	}, nil
}

func (s service) download(ctx context.Context, version item) (*backends.Stream, error) {
	switch {
	case version.Attributes.DownloadURL == "" && version.Attributes.Status == "pending":
		return nil, errNotReady
	case version.Attributes.DownloadURL == "":
		return nil, fault.New(backends.ErrDenied, "access denied (the host offers no download of the state)")
	}

	address, err := s.base.Parse(version.Attributes.DownloadURL)
	if err != nil || address.Scheme != "https" {
		return nil, errors.New("the host gave a download URL that is not https")
	}
	body, err := s.Get(ctx, address.String())
	if err != nil {
		return nil, err
	}
	return &backends.Stream{ReadCloser: body, Credential: s.credential, Written: version.created()}, nil
}

// outputsAlone returns the outputs in the form of `terraform output -json`.
func (s service) outputsAlone(ctx context.Context, workspaceID string) (io.ReadCloser, error) {
	listed, err := s.listOutputs(ctx, workspaceID)
	if err != nil {
		return nil, err
	}

	entries := map[string]json.RawMessage{}
	for _, output := range listed {
		attributes := output.Attributes
		if attributes.Sensitive {
			// The list leaves a sensitive value out.
			single, err := s.get(ctx, s.url("state-version-outputs", output.ID))
			attributes.Value = single.Attributes.Value
			if errors.Is(err, backends.ErrNotFound) || err == nil && isNull(attributes.Value) {
				err = fault.New(backends.ErrDenied, "access denied (the host withholds its value)")
			}
			if err != nil {
				return nil, fmt.Errorf("sensitive output %q: %w", attributes.Name, err)
			}
		}

		entry := map[string]json.RawMessage{"sensitive": jsonvalue.Encode(attributes.Sensitive),
			"value": json.RawMessage("null")}
		if attributes.Value != nil {
			entry["value"] = attributes.Value
		}

		if !isNull(attributes.Type) {
			entry["type"] = attributes.Type
		}
		entries[attributes.Name] = jsonvalue.Object(entry)
	}
	return io.NopCloser(bytes.NewReader(jsonvalue.Object(entries))), nil
}

func isNull(raw json.RawMessage) bool { return raw == nil || string(raw) == "null" }

// listOutputs lists twice when there may have been several pages, since an apply in between would mix two states.
func (s service) listOutputs(ctx context.Context, workspaceID string) ([]item, error) {
	address := s.url("workspaces", workspaceID, "current-state-version-outputs")
	listed, err := s.list(ctx, address, url.Values{})
	if err == nil && len(listed) > 0 && listed[len(listed)-1].page > 1 {
		var again []item
		again, err = s.list(ctx, address, url.Values{})
		if err == nil && !slices.EqualFunc(listed, again, func(a, b item) bool { return a.ID == b.ID }) {
			err = fault.New(backends.ErrTemporary, "the state changed while its outputs were being listed")
		}
	}

	// Until a new state is processed, this answers 503.
	if connect.StatusOf(err).Status == http.StatusServiceUnavailable && fault.DelayOf(err) == 0 {
		err = errNotReady
	}
	return listed, err
}
