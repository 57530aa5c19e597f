package s3

import (
	"context"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
)

func list(ctx context.Context, config backends.Config) ([]backends.Listed, error) {
	prefix, err := connect.FixedPrefix(objectKey(config), config.Text("bucket"))
	if err != nil {
		return nil, err
	}
	listed, err := listObjects(ctx, config, prefix)

	var states, locked []backends.Listed
	for _, object := range listed {
		key, isLock := strings.CutSuffix(aws.ToString(object.Key), lockSuffix)
		state := backends.Listed{
			Location: "s3://" + config.Text("bucket") + "/" + key, Settings: map[string]any{"key": key},
			Empty: aws.ToInt64(object.Size) == 0,
		}
		if isLock {
			locked = append(locked, state)
		} else {
			states = append(states, state)
		}
	}
	return connect.WithLocks(states, locked), err
}

func workspaces(ctx context.Context, config backends.Config) ([]string, error) {
	prefix := strings.TrimPrefix(strings.TrimSuffix(workspacePrefix(config), "/")+"/", "/")
	listed, err := listObjects(ctx, config, prefix)
	if err != nil {
		return nil, err
	}

	var names []string
	for _, object := range listed {
		name, key, _ := strings.Cut(strings.TrimPrefix(aws.ToString(object.Key), prefix), "/")
		if key == config.Text("key") {
			names = append(names, name)
		}
	}

	// A listing tells a missing object from a denied one, which a GET may not.
	listed, err = listObjects(ctx, config, config.Text("key"))
	for _, object := range listed {
		if aws.ToString(object.Key) == config.Text("key") && aws.ToInt64(object.Size) > 0 {
			names = append(names, backends.DefaultWorkspace)
		}
	}
	return names, err
}

func listObjects(ctx context.Context, config backends.Config, prefix string) ([]types.Object, error) {
	store, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	objects, err := connect.Collect(connect.Paged(func(token string) (objectPage, error) {
		return store.listPage(ctx, store.listablePrefix(prefix), token)
	}))
	isOutside := func(object types.Object) bool { return !strings.HasPrefix(aws.ToString(object.Key), prefix) }
	return slices.DeleteFunc(objects, isOutside), err
}

// listablePrefix cuts a prefix back to its folder for a directory bucket, which lists no other kind.
func (b *bucket) listablePrefix(prefix string) string {
	if !b.isDirectoryBucket() {
		return prefix
	}
	folder, _ := path.Split(prefix)
	return folder
}

type objectPage = connect.Page[types.Object, string]

func (b *bucket) listPage(ctx context.Context, prefix, token string) (objectPage, error) {
	// XML cannot hold every character that a key can.
	input := &s3.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, EncodingType: types.EncodingTypeUrl}
	if token != "" {
		input.ContinuationToken = &token
	}

	var reply *s3.ListObjectsV2Output
	err := b.call(ctx, func(inRegion func(*s3.Options)) (err error) {
		reply, err = b.client.ListObjectsV2(ctx, input, inRegion)
		return err
	})
	switch {
	case err != nil:
		return objectPage{}, b.explain(err, "listing needs s3:ListBucket on the bucket")
	case reply.IsTruncated == nil:
		// The SDK takes any XML, or none, for an empty listing.
		return objectPage{}, connect.ErrNotAListing
	}

	page := objectPage{Items: reply.Contents}
	for i, object := range page.Items {
		page.Items[i].Key = new(decodeKey(object.Key, reply.EncodingType))
	}
	if *reply.IsTruncated {
		page.Next = aws.ToString(reply.NextContinuationToken)
		if page.Next == "" {
			return objectPage{}, connect.ErrNoNextPage
		}
	}
	return page, nil
}

// decodeKey goes by what the reply says, since some stores ignore the request to encode.
func decodeKey(listed *string, encoding types.EncodingType) string {
	key := aws.ToString(listed)
	decoded, err := url.QueryUnescape(key)
	if err != nil || encoding != types.EncodingTypeUrl {
		return key
	}
	return decoded
}
