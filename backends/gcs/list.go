package gcs

import (
	"context"
	"net/url"
	"path"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
)

// listedObject has its size as text, as the API does.
type listedObject struct{ Name, Size string }

func list(ctx context.Context, config backends.Config) ([]backends.Listed, error) {
	prefix, err := connect.FixedPrefix(objectName(config), config.Text("bucket"))
	if err != nil {
		return nil, err
	}
	listed, err := listObjects(ctx, config, url.Values{"prefix": {prefix}})

	var objects []backends.Listed
	for _, object := range listed {
		objects = append(objects, backends.Listed{
			Location: "gs://" + config.Text("bucket") + "/" + object.Name,
			Settings: map[string]any{"object": object.Name}, Empty: object.Size == "0",
		})
	}
	return objects, err
}

func workspaces(ctx context.Context, config backends.Config) (names []string, err error) {
	listed, err := listObjects(ctx, config, url.Values{"prefix": {folder(config)}, "delimiter": {"/"}})
	for _, object := range listed {
		if name, isState := strings.CutSuffix(path.Base(object.Name), suffix); isState {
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

	var objects []listedObject
	for {
		var page struct {
			Items         []listedObject
			NextPageToken string
		}
		err := caller.GetJSON(ctx, objectsURL(config)+"?"+query.Encode(), &page)
		objects = append(objects, page.Items...)

		switch {
		case err != nil:
			return nil, connect.HintDenied(err, credential, "listing needs storage.objects.list")
		case len(objects) > connect.MaxListed:
			return nil, connect.ErrTooManyObjects
		case page.NextPageToken == "":
			return objects, nil
		}
		query.Set("pageToken", page.NextPageToken)
	}
}
