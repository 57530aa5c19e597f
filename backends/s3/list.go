package s3

import (
	"context"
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

	var objects []backends.Listed
	for _, object := range listed {
		key := aws.ToString(object.Key)
		objects = append(objects, backends.Listed{
			Location: "s3://" + config.Text("bucket") + "/" + key, Settings: map[string]any{"key": key},
			Empty: aws.ToInt64(object.Size) == 0,
		})
	}
	return objects, err
}

func workspaces(ctx context.Context, config backends.Config) ([]string, error) {
	prefix := strings.TrimPrefix(strings.TrimSuffix(workspacePrefix(config), "/")+"/", "/")
	listed, err := listObjects(ctx, config, prefix)

	names := []string{"default"}
	for _, object := range listed {
		name, key, _ := strings.Cut(strings.TrimPrefix(aws.ToString(object.Key), prefix), "/")
		if key == config.Text("key") {
			names = append(names, name)
		}
	}
	return names, err
}

func listObjects(ctx context.Context, config backends.Config, prefix string) ([]types.Object, error) {
	store, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	var objects []types.Object
	input := &s3.ListObjectsV2Input{Bucket: aws.String(config.Text("bucket")), Prefix: &prefix}
	for pages := s3.NewListObjectsV2Paginator(store.client, input); pages.HasMorePages(); {
		var page *s3.ListObjectsV2Output
		err := store.call(ctx, func(inRegion func(*s3.Options)) (err error) {
			page, err = pages.NextPage(ctx, inRegion)
			return err
		})
		if err != nil {
			return nil, store.explain(err, "listing needs s3:ListBucket on the bucket")
		}

		objects = append(objects, page.Contents...)
		if len(objects) > connect.MaxListed {
			return nil, connect.ErrTooManyObjects
		}
	}
	return objects, nil
}
