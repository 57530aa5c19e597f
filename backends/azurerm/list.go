package azurerm

import (
	"context"
	"errors"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
)

func list(ctx context.Context, config backends.Config) ([]backends.Listed, error) {
	account, containerName := config.Text("storage_account_name"), config.Text("container_name")
	prefix, err := connect.FixedPrefix(blobName(config), account, containerName)
	if err != nil {
		return nil, err
	}
	blobs, err := listBlobs(ctx, config, prefix)

	var objects []backends.Listed
	for _, blob := range blobs {
		objects = append(objects, backends.Listed{
			Location: "azurerm://" + account + "/" + containerName + "/" + *blob.Name,
			Settings: map[string]any{"key": *blob.Name},
			Empty:    blob.Properties != nil && blob.Properties.ContentLength != nil && *blob.Properties.ContentLength == 0,
		})
	}
	return objects, err
}

func workspaces(ctx context.Context, config backends.Config) ([]string, error) {
	prefix := config.Text("key") + workspaceMarker
	blobs, err := listBlobs(ctx, config, prefix)

	names := []string{"default"}
	for _, blob := range blobs {
		names = append(names, strings.TrimPrefix(*blob.Name, prefix))
	}
	return names, err
}

func listBlobs(ctx context.Context, config backends.Config, prefix string) ([]*container.BlobItem, error) {
	store, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	var blobs []*container.BlobItem
	for pages := store.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix}); pages.More(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, store.explain(err, toList)
		}
		if page.Segment == nil {
			return nil, errors.New("the server's reply is not a list of blobs")
		}

		blobs = append(blobs, page.Segment.BlobItems...)
		if len(blobs) > connect.MaxListed {
			return nil, connect.ErrTooManyObjects
		}
	}
	return blobs, nil
}
