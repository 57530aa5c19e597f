package gcs

import (
	"context"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
)

// listedObject has its numbers as text, as the API does.
type listedObject struct {
	Name, Size, Generation string
	// TimeDeleted is zero for the generation that is live.
	TimeCreated, TimeDeleted time.Time
}

func list(ctx context.Context, config backends.Config) ([]backends.Listed, error) {
	prefix, err := connect.FixedPrefix(objectName(config), config.Text("bucket"))
	if err != nil {
		return nil, err
	}
	listed, err := listObjects(ctx, config, url.Values{"prefix": {prefix}})

	named := func(name string) backends.Listed {
		return backends.Listed{
			Location: "gs://" + config.Text("bucket") + "/" + name, Settings: map[string]any{"object": name},
		}
	}
	var states, locked []backends.Listed
	for _, object := range listed {
		if workspace, isLock := strings.CutSuffix(object.Name, lockSuffix); isLock {
			locked = append(locked, named(workspace+suffix))
			continue
		}

		state := named(object.Name)
		state.Empty = object.Size == "0"
		states = append(states, state)
	}
	return connect.WithLocks(states, locked), err
}

func workspaces(ctx context.Context, config backends.Config) (names []string, err error) {
	listed, err := listObjects(ctx, config, url.Values{"prefix": {folder(config)}, "delimiter": {"/"}})
	for _, object := range listed {
		if name, isState := strings.CutSuffix(path.Base(object.Name), suffix); isState && object.Size != "0" {
			names = append(names, name)
		}
	}
	return names, err
}

func listObjects(ctx context.Context, config backends.Config, query url.Values) ([]listedObject, error) {
	caller, credential, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	type page = connect.Page[listedObject, string]
	return connect.Collect(connect.Paged(func(token string) (page, error) {
		if token != "" {
			query.Set("pageToken", token)
		}
		var reply struct {
			Kind, NextPageToken string
			Items               []listedObject
		}

		err := caller.GetJSON(ctx, objectsURL(config)+"?"+query.Encode(), &reply)
		if err == nil && reply.Kind != "storage#objects" {
			err = connect.ErrNotAListing
		}
		return page{Items: reply.Items, Next: reply.NextPageToken},
			connect.HintDenied(err, credential, "listing needs storage.objects.list")
	}))
}
