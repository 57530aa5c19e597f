// Package gcs reads a state from Google Cloud Storage. A read is one request, so it links Google's auth library and
// not the storage client.
package gcs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/googleauth"
	"github.com/tfout/tfout/internal/fault"
)

const (
	suffix     = ".tfstate"
	lockSuffix = ".tflock"
)

// Driver returns the gcs backend. Its URLs are gs://BUCKET/OBJECT.
func Driver() backends.Driver {
	return backends.Driver{
		Name: "gcs",
		Settings: slices.Concat([]backends.Setting{
			{Name: "bucket", Required: true, Help: "The bucket."},
			{Name: "prefix", Help: "Each workspace is at `PREFIX/WORKSPACE.tfstate`."},
			{Name: "object", Help: "tfout's own: the exact object, in place of `prefix`. Other workspaces are beside it."},
		}, googleauth.Settings("GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"), []backends.Setting{
			{
				Name: "encryption_key", Env: []string{"GOOGLE_ENCRYPTION_KEY"}, Secret: true,
				Help: "A customer-supplied key in base64, or a file of it.",
			},
			{
				Name: "storage_custom_endpoint", Server: true,
				Env:  []string{"GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"},
				Help: "The API's URL, as in `https://HOST/storage/v1/`."},
			{
				Name: "universe_domain", Server: true, Env: []string{"GOOGLE_BACKEND_UNIVERSE_DOMAIN"},
				Help: "Default `googleapis.com`.",
			},
		}, backends.Ignored("kms_encryption_key")),
		Locate:     func(config backends.Config) string { return "gs://" + config.Text("bucket") + "/" + objectName(config) },
		Open:       open,
		Workspaces: workspaces,
		ParseURL:   parseURL,
		List:       list,
		Lock:       lock,
		Versions:   versions,
	}
}

func parseURL(text string) (map[string]any, error) {
	rest, ok := strings.CutPrefix(text, "gs://")
	if !ok {
		return nil, nil
	}
	bucket, object, _ := strings.Cut(rest, "/")
	if bucket == "" || strings.Contains(bucket, "@") || object == "" || strings.HasSuffix(object, "/") {
		return nil, errors.New("a GCS source is written gs://BUCKET/OBJECT, as in gs://acme/app/default.tfstate")
	}
	return map[string]any{"bucket": bucket, "object": object}, nil
}

// folder is empty, or ends in a slash.
func folder(config backends.Config) string {
	if config.Has("object") {
		dir, _ := path.Split(config.Text("object"))
		return dir
	}
	return strings.TrimPrefix(path.Clean("/" + config.Text("prefix"))[1:]+"/", "/")
}

func objectName(config backends.Config) string {
	if config.Has("object") && config.Workspace == "" {
		return config.Text("object")
	}
	return folder(config) + cmp.Or(config.Workspace, "default") + suffix
}

// emulatorURL is empty unless the variable that Google's own client obeys is set, and no setting beats it.
func emulatorURL(config backends.Config) string {
	host := config.Getenv("STORAGE_EMULATOR_HOST")
	if host == "" || config.Has("storage_custom_endpoint") {
		return ""
	}
	if !strings.Contains(host, "://") {
		host = "http://" + host
	}
	return strings.TrimSuffix(host, "/") + "/storage/v1/"
}

// dial also returns the kind of credential.
func dial(ctx context.Context, config backends.Config) (connect.Caller, string, error) {
	if emulatorURL(config) == "" {
		return googleauth.Dial(ctx, config, "https://www.googleapis.com/auth/devstorage.read_only")
	}

	client, err := connect.Client(ctx, config, connect.Options{})
	return connect.Caller{Client: client, Header: http.Header{}}, "none, since STORAGE_EMULATOR_HOST is set", err
}

func objectsURL(config backends.Config) string {
	endpoint := cmp.Or(config.Text("storage_custom_endpoint"), emulatorURL(config),
		"https://storage."+googleauth.Universe(config)+"/storage/v1/")
	return strings.TrimSuffix(endpoint, "/") + "/b/" + url.PathEscape(config.Text("bucket")) + "/o"
}

// contentURL is for the live generation, if none is given.
func contentURL(config backends.Config, object, generation string) string {
	query := url.Values{"alt": {"media"}}
	if generation != "" {
		query.Set("generation", generation)
	}
	return objectsURL(config) + "/" + url.PathEscape(object) + "?" + query.Encode()
}

func open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	if config.Has("object") && config.Has("prefix") {
		return nil, fault.Usage("prefix cannot be given beside an exact object")
	}
	if config.Version != "" && generationNumber(config.Version) <= 0 {
		return nil, fault.Hint(backends.ErrNotFound, "a version's ID is the object's generation, which is a number")
	}
	caller, credential, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	if err := addCustomerKey(caller.Header, config); err != nil {
		return nil, err
	}
	body, written, err := caller.GetDated(ctx, contentURL(config, objectName(config), config.Version))
	switch {
	case err == nil:
		return &backends.Stream{ReadCloser: body, Credential: credential, Written: written}, nil
	case errors.Is(err, backends.ErrDenied):
		return nil, connect.HintDenied(err, credential, "it needs storage.objects.get")
	case errors.Is(err, backends.ErrNotFound) && config.Version != "":
		return nil, fault.Hint(err, "check the generation; a lifecycle rule may also have deleted it")
	case errors.Is(err, backends.ErrNotFound):
		return nil, fault.Hint(err, "check the bucket, the prefix and the workspace")
	case connect.StatusOf(err).Status == http.StatusBadRequest:
		return nil, fault.Hint(err,
			"encryption_key must be the key that the object was stored with, or unset if there was none")
	}
	return nil, err
}

func addCustomerKey(header http.Header, config backends.Config) error {
	if !config.Has("encryption_key") {
		return nil
	}
	encoded := strings.TrimSpace(string(googleauth.PathOrContents(config, "encryption_key")))
	key, err := connect.CustomerKey("encryption_key, or the file that it names,", encoded)
	if err != nil {
		return err
	}

	sum := sha256.Sum256(key)
	header.Set("X-Goog-Encryption-Algorithm", "AES256")
	header.Set("X-Goog-Encryption-Key", encoded)
	header.Set("X-Goog-Encryption-Key-Sha256", base64.StdEncoding.EncodeToString(sum[:]))
	return nil
}
