package azurerm

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/lease"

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
			Empty:    isEmpty(blob),
			Locked:   valueOf(blob.Properties.LeaseStatus) == lease.StatusTypeLocked,
		})
	}
	return objects, err
}

func workspaces(ctx context.Context, config backends.Config) ([]string, error) {
	key := config.Text("key")
	blobs, err := listBlobs(ctx, config, key)

	var names []string
	for _, blob := range blobs {
		if name, isWorkspace := strings.CutPrefix(*blob.Name, key+workspaceMarker); isWorkspace {
			names = append(names, name)
		}
		if *blob.Name == key && !isEmpty(blob) {
			names = append(names, backends.DefaultWorkspace)
		}
	}
	return names, err
}

func listBlobs(ctx context.Context, config backends.Config, prefix string) ([]*container.BlobItem, error) {
	store, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	return connect.Collect(store.blobs(ctx, container.ListBlobsFlatOptions{Prefix: &prefix}))
}

type blobPage = connect.Page[*container.BlobItem, string]

// blobs yields a listing in the order of names. Each blob has a Name and Properties.
func (c connection) blobs(
	ctx context.Context, options container.ListBlobsFlatOptions,
) iter.Seq2[*container.BlobItem, error] {
	return connect.Paged(func(marker string) (blobPage, error) {
		if marker != "" {
			options.Marker = &marker
		}
		reply, err := c.NewListBlobsFlatPager(&options).NextPage(ctx)
		if err != nil {
			return blobPage{}, c.explainListing(err)
		}

		isPartial := func(blob *container.BlobItem) bool { return blob.Name == nil || blob.Properties == nil }
		if reply.Segment == nil || slices.ContainsFunc(reply.Segment.BlobItems, isPartial) {
			return blobPage{}, connect.ErrNotAListing
		}
		return blobPage{Items: reply.Segment.BlobItems, Next: valueOf(reply.NextMarker)}, nil
	})
}

func (c connection) explainListing(sdkErr error) error {
	// The SDK keeps only the text of a parser's error, which quotes the reply.
	if strings.HasPrefix(sdkErr.Error(), "unmarshalling type") {
		return connect.ErrNotAListing
	}
	return c.explain(sdkErr, toList)
}

// isEmpty is true for a folder, and for the blob that a first lock creates in order to lease it.
func isEmpty(blob *container.BlobItem) bool {
	return blob.Properties.ContentLength != nil && *blob.Properties.ContentLength == 0
}

// valueOf returns the zero value for a field that the server left out.
func valueOf[T any](field *T) T {
	if field == nil {
		var zero T
		return zero
	}
	return *field
}
