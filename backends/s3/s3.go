// Package s3 reads a state from Amazon S3 or a compatible store.
package s3

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect/awsauth"
)

var endpointVariables = []string{"AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT"}

// Driver returns the s3 backend. Its URLs are s3://BUCKET/KEY.
func Driver() backends.Driver {
	return backends.Driver{
		Name: "s3",
		Settings: slices.Concat([]backends.Setting{
			{Name: "bucket", Required: true, Help: "The bucket."},
			{Name: "key", Required: true, Help: "The default workspace's object."},
			{
				Name: "workspace_key_prefix",
				Help: "Other workspaces are at `PREFIX/WORKSPACE/KEY`; default `env:`, and empty means no prefix.",
			},
			{Name: "endpoint", Server: true, Help: "Old spelling of `endpoints.s3`."},
			{
				Name: "use_path_style", Type: backends.Bool,
				Help: "Default false, but true for a URL source with a custom endpoint.",
			},
			{Name: "force_path_style", Type: backends.Bool, Help: "Old spelling of `use_path_style`."},
			{Name: "sse_customer_key", Env: []string{"AWS_SSE_CUSTOMER_KEY"}, Secret: true, Help: "The SSE-C key, in base64."},
			{
				Name: "encrypt", Type: backends.Bool,
				Help: "The SSE-C key is sent only when this is true, or when a URL source is given the key as a setting.",
			},
			{Name: "use_lockfile", Type: backends.Bool, LockOnly: true, Help: "Runs lock the state with `KEY.tflock`."},
			{Name: "dynamodb_table", LockOnly: true, Help: "The table in which runs lock the state."},
			{Name: "lock_table", LockOnly: true, Help: "Old spelling of `dynamodb_table`."},
			{Name: "dynamodb_endpoint", LockOnly: true, Help: "Old spelling of `endpoints.dynamodb`."},
		},
			awsauth.Settings(
				backends.Setting{Name: "s3", Server: true, Env: endpointVariables, Help: "The S3 endpoint."},
				backends.Setting{Name: "dynamodb", LockOnly: true, Env: tableVariables, Help: "The DynamoDB endpoint."}),
			backends.Ignored("acl", "kms_key_id", "state_tags", "lock_tags", "skip_s3_checksum", "skip_get_ec2_platforms")),
		Locate:     func(config backends.Config) string { return "s3://" + config.Text("bucket") + "/" + objectKey(config) },
		Open:       open,
		Workspaces: workspaces,
		ParseURL:   parseURL,
		List:       list,
		Lock:       lock,
		Versions:   versions,
	}
}

// parseURL takes the key literally, as the AWS CLI does.
func parseURL(url string) (map[string]any, error) {
	rest, ok := strings.CutPrefix(url, "s3://")
	if !ok {
		return nil, nil
	}
	bucket, key, _ := strings.Cut(rest, "/")
	if bucket == "" || strings.Contains(bucket, "@") || key == "" || strings.HasSuffix(key, "/") {
		return nil, errors.New("an S3 source is written s3://BUCKET/KEY")
	}
	return map[string]any{"bucket": bucket, "key": key}, nil
}

func workspacePrefix(config backends.Config) string {
	if config.Given("workspace_key_prefix") {
		return config.Text("workspace_key_prefix")
	}
	return "env:"
}

func objectKey(config backends.Config) string {
	if config.InDefaultWorkspace() {
		return config.Text("key")
	}
	return path.Join(workspacePrefix(config), config.Workspace, config.Text("key"))
}
