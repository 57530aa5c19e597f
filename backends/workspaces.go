package backends

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/settings"
)

// ErrNoWorkspaces is a source whose workspaces cannot be listed, such as an http address or a file.
var ErrNoWorkspaces = errors.New("no workspaces to list")

// DefaultWorkspace is the one that is read when none is asked for.
const DefaultWorkspace = "default"

// listingTime bounds the listing that improves a "not found", so that the error itself is not held up.
const listingTime = 5 * time.Second

// Workspaces returns the sorted names of a source's workspaces, in one attempt. Each can be its Workspace, and the one
// that it has makes no difference. The default workspace is among them only if it has a state.
//
// The error matches ErrNotFound if the bucket, container or table is itself missing.
func (ds Drivers) Workspaces(ctx context.Context, source Source) ([]string, error) {
	source.Workspace, source.Version = "", ""
	driver, config, err := ds.configureForRequest(source)
	if err != nil {
		return nil, err
	}

	names, err := driver.workspaces(ctx, config)
	if err != nil {
		return nil, settings.Redact(config, withCancellation(ctx, err))
	}
	return names, nil
}

func (d Driver) workspaces(ctx context.Context, config Config) ([]string, error) {
	if d.Workspaces == nil {
		return nil, fault.New(ErrNoWorkspaces, "the %s backend cannot list workspaces", d.Name)
	}
	names, err := d.Workspaces(ctx, config)
	if err != nil {
		return nil, err
	}

	// A listing also finds what merely lies nearby, such as a copy that someone made by hand.
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || !isValidWorkspace(name) })
	slices.Sort(names)
	return slices.Compact(names), nil
}

func isValidWorkspace(name string) bool {
	return url.PathEscape(name) == name && name != "." && name != ".."
}

func explainMissing(ctx context.Context, driver Driver, config Config, err error) error {
	if !config.InDefaultWorkspace() {
		err = fmt.Errorf("workspace %q: %w", config.Workspace, err)
	}

	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()
	names, listErr := driver.workspaces(ctx, config)
	hasOthers := slices.ContainsFunc(names, func(name string) bool { return name != DefaultWorkspace })
	if listErr != nil || len(names) == 0 || config.InDefaultWorkspace() && !hasOthers {
		return err
	}
	return fault.Hint(err, "workspaces that exist: "+fault.List(names))
}
