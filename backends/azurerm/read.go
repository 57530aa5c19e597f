package azurerm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/connect/azureauth"
	"github.com/tfout/tfout/internal/fault"
)

// connection is a container client, and the kind of credential that it holds.
type connection struct {
	*container.Client
	credential string
}

func open(ctx context.Context, config backends.Config) (*backends.Stream, error) {
	key, err := customerKey(config)
	if err != nil {
		return nil, err
	}
	store, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	client, err := atVersion(store.NewBlobClient(blobName(config)), config.Version)
	if err != nil {
		return nil, err
	}
	download, err := client.DownloadStream(ctx, &blob.DownloadStreamOptions{CPKInfo: key})
	if err != nil {
		return nil, store.explain(err, toRead)
	}

	if wanted, isVersion := strings.CutPrefix(config.Version, versionPrefix); isVersion {
		// A store with no versions may ignore the question, and send the current blob.
		if valueOf(download.VersionID) != wanted {
			_ = download.Body.Close()
			return nil, errNoSuchVersion
		}
	}
	return &backends.Stream{
		ReadCloser: connect.Body(download.Body), Credential: store.credential, Written: valueOf(download.LastModified),
	}, nil
}

// customerKey returns nil if the blob has none.
func customerKey(config backends.Config) (*blob.CPKInfo, error) {
	encoded := config.Text("customer_provided_key")
	if encoded == "" {
		return nil, nil
	}
	key, err := connect.CustomerKey("customer_provided_key", encoded)
	if err != nil {
		return nil, err
	}

	sum := sha256.Sum256(key)
	return &blob.CPKInfo{
		EncryptionKey: &encoded, EncryptionKeySHA256: new(base64.StdEncoding.EncodeToString(sum[:])),
		EncryptionAlgorithm: new(blob.EncryptionAlgorithmTypeAES256),
	}, nil
}

var accountName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z0-9]+$`) })

// dial takes the first way in that is configured, in Terraform's order.
func dial(ctx context.Context, config backends.Config) (connection, error) {
	account := config.Text("storage_account_name")
	// The name becomes part of a host name, and so decides who receives the credential.
	if !accountName().MatchString(account) {
		return connection{}, fault.Usage("%q is not a storage account name, which has only lower-case letters and digits",
			account)
	}

	client, err := connect.Client(ctx, config, connect.Options{})
	if err != nil {
		return connection{}, err
	}
	cloud, err := azureauth.FindCloud(ctx, client, config)
	if err != nil {
		return connection{}, err
	}
	endpoint := cmp.Or(config.Text("blob_endpoint"), "https://"+account+".blob."+cloud.StorageSuffix)
	route := route{config: config, client: client, endpoint: endpoint}

	// A SAS in the source's own URL is not overruled by a key that happens to be in the environment.
	useSAS := config.Has("sas_token") &&
		(!config.Has("access_key") || config.Exact && config.Given("sas_token") && !config.Given("access_key"))
	hasSecret := useSAS || config.Has("access_key")
	lookUp := config.Bool("lookup_blob_endpoint") && !config.Has("blob_endpoint")

	var who azureauth.Identity
	if !hasSecret || lookUp {
		who, err = azureauth.FindIdentity(ctx, config, cloud)
		if err != nil {
			return connection{}, err
		}
	}

	terraformHasAWay := hasSecret || who.FromTerraform || config.Bool("use_azuread_auth")
	if text := connectionStringFor(config, account); text != "" && !terraformHasAWay {
		return route.withConnectionString(text)
	}

	manager := resourceManager{config: config, client: client, who: who}
	if lookUp {
		route.endpoint, err = manager.blobEndpoint(ctx)
		if err != nil {
			return connection{}, err
		}
	}

	switch {
	case useSAS:
		return route.withSAS()
	case hasSecret:
		return route.withKey(config.Text("access_key"), "access key")
	case config.Bool("use_azuread_auth") || !config.Has("resource_group_name"):
		store, err := container.NewClient(route.url(), who.Tokens(config), route.options())
		return connection{store, "Entra ID through " + who.String()}, err
	}

	key, err := manager.accountKey(ctx)
	if err != nil {
		return connection{}, err
	}
	if !config.Has("blob_endpoint") {
		// Terraform asks for the account's own host here. OpenTofu does not, so its identity may lack the right.
		own, err := manager.blobEndpoint(ctx)
		if errors.Is(err, backends.ErrTemporary) {
			return connection{}, err
		}
		route.endpoint = cmp.Or(own, route.endpoint)
	}
	return route.withKey(key, "account key from Resource Manager, through "+who.String())
}

type route struct {
	config   backends.Config
	client   *http.Client
	endpoint string
}

func (r route) url() string {
	return strings.TrimSuffix(r.endpoint, "/") + "/" + url.PathEscape(r.config.Text("container_name"))
}

func (r route) options() *container.ClientOptions {
	options := azureauth.ClientOptions(r.client)
	options.PerCallPolicies = []policy.Policy{pinnedVersion{}}
	return &container.ClientOptions{ClientOptions: options}
}

// apiVersion is the one that Terraform sends. The SDK's own moves with each release, ahead of some regions and of
// Azurite.
const apiVersion = "2023-11-03"

type pinnedVersion struct{}

func (pinnedVersion) Do(request *policy.Request) (*http.Response, error) {
	// The SDK spells the name this way, and Header.Set would add a second one.
	request.Raw().Header["x-ms-version"] = []string{apiVersion}
	return request.Next()
}

func (r route) withKey(key, kind string) (connection, error) {
	credential, err := container.NewSharedKeyCredential(r.config.Text("storage_account_name"), key)
	if err != nil {
		return connection{}, fault.New(backends.ErrDenied, "the access key is not valid base64")
	}
	store, err := container.NewClientWithSharedKeyCredential(r.url(), credential, r.options())
	return connection{store, kind}, err
}

func (r route) withSAS() (connection, error) {
	sas := strings.TrimPrefix(strings.TrimSpace(r.config.Text("sas_token")), "?")
	store, err := container.NewClientWithNoCredential(r.url()+"?"+sas, r.options())
	return connection{store, "SAS token"}, err
}

const connectionStringVariable = "AZURE_STORAGE_CONNECTION_STRING"

func (r route) withConnectionString(text string) (connection, error) {
	if r.config.Has("blob_endpoint") {
		// The last value of a repeated key wins.
		text = strings.TrimRight(text, ";") + ";BlobEndpoint=" + r.endpoint
	}
	store, err := container.NewClientFromConnectionString(text, r.config.Text("container_name"), r.options())
	if err != nil {
		return connection{}, fmt.Errorf("%s is malformed", connectionStringVariable)
	}
	return connection{store, connectionStringVariable}, nil
}

// connectionStringFor returns the variable only if it is for this account, so that it cannot lead to another state.
func connectionStringFor(config backends.Config, account string) string {
	text := config.Getenv(connectionStringVariable)
	fields := map[string]string{}
	for field := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}

	name, named := fields["AccountName"]
	if name == account || !named && strings.HasPrefix(fields["BlobEndpoint"], "https://"+account+".blob.") {
		return text
	}
	return ""
}
