package azureauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// Tokens is an azcore.TokenCredential that signs in once a run for each identity and scope.
type Tokens struct {
	who    Identity
	config backends.Config
}

// Tokens returns the identity's source of tokens.
func (who Identity) Tokens(config backends.Config) Tokens { return Tokens{who, config} }

// For returns a bearer token for an audience such as https://vault.azure.net.
func (t Tokens) For(ctx context.Context, audience string) (string, error) {
	token, err := t.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{audience + "/.default"}})
	return token.Token, err
}

// GetToken reports the first refusal if every proof of the identity is refused.
func (t Tokens) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return connect.Once(ctx, connect.Key("azure token", t.who, options.Scopes), func() (azcore.AccessToken, error) {
		var firstErr error
		for _, proof := range t.who.proofs() {
			token, err := proof.signIn(ctx, t.config, options.Scopes)
			if !errors.Is(err, backends.ErrDenied) {
				return token, err
			}
			firstErr = cmp.Or(firstErr, err)
		}
		return azcore.AccessToken{}, firstErr
	})
}

// proofs lists the ways to prove one identity. Where the tools would send different OIDC tokens for the same
// application, OpenTofu's comes first, and then Terraform's.
func (who Identity) proofs() []Identity {
	proofs := []Identity{who}
	if who.kind == viaOIDC && who.tokenIsPods && who.requestKind() != "" {
		who.kind = who.requestKind()
		proofs = append(proofs, who)
	}
	if who.kind == viaGitHub && who.Cloud.oidcAudience != publicOIDCAudience {
		who.Cloud.oidcAudience = publicOIDCAudience
		proofs = append(proofs, who)
	}
	return proofs
}

func (who Identity) signIn(ctx context.Context, config backends.Config, scopes []string) (azcore.AccessToken, error) {
	// A managed identity's service is on the machine itself, and a proxy would see its token.
	client, err := connect.Client(ctx, config, connect.Options{NoProxy: who.kind == viaManaged})
	if err != nil {
		return azcore.AccessToken{}, err
	}

	watched := &watchedTransport{client: client, managedEndpoint: who.managedEndpoint}
	credential, err := who.credential(config, watched)
	var token azcore.AccessToken
	if err == nil {
		token, err = credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: scopes})
	}
	if err != nil {
		return token, who.explain(err, watched.failure)
	}
	return token, nil
}

// ClientOptions turns the SDK's retries off, since the caller retries whole reads.
func ClientOptions(transport policy.Transporter) azcore.ClientOptions {
	return azcore.ClientOptions{Transport: transport, Retry: policy.RetryOptions{MaxRetries: -1}}
}

// watchedTransport keeps the cause of a failed request, which azidentity flattens into many lines of text. It also
// applies msi_endpoint, for which azidentity has no option.
type watchedTransport struct {
	client          *http.Client
	managedEndpoint string
	failure         error
}

func (t *watchedTransport) Do(request *http.Request) (*http.Response, error) {
	if t.managedEndpoint != "" && request.URL.Path == "/metadata/identity/oauth2/token" {
		endpoint, err := url.Parse(t.managedEndpoint)
		if err != nil {
			return nil, errors.New("msi_endpoint is not a valid URL")
		}
		endpoint.RawQuery = request.URL.RawQuery
		request.URL, request.Host = endpoint, ""
	}

	response, err := t.client.Do(request) //nolint:gosec // The address is the user's own setting.
	if err != nil {
		t.failure = connect.NetworkError(err)
	} else if response.StatusCode >= http.StatusBadRequest {
		t.failure = connect.NewStatusError(response, entraCode(response))
	}
	return response, err
}

var (
	oauthError  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z_]+$`) })
	entraNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`AADSTS\d+`) })
)

// entraCode returns a refusal's codes, such as "invalid_client AADSTS7000215", and not its free text.
func entraCode(response *http.Response) string {
	const maxReplyBytes = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	_ = response.Body.Close()
	response.Body = io.NopCloser(strings.NewReader(string(body)))
	var reply struct{ Error string }
	_ = json.Unmarshal(body, &reply)

	code := oauthError().FindString(reply.Error)
	number := entraNumber().Find(body)
	return strings.TrimSpace(code + " " + string(number))
}

func (who Identity) explain(err, requestFailure error) error {
	switch status := connect.StatusOf(requestFailure).Status; {
	case who.kind == viaManaged && status == http.StatusGone:
		// Azure answers so for up to 70 seconds while it updates the service.
		return fmt.Errorf("signing in with %s: %w", who.kind, connect.Busy("HTTP 410"))
	case who.kind == viaManaged && status == http.StatusNotFound:
		return fault.Hint(fault.Mark(backends.ErrTemporary,
			fault.New(backends.ErrDenied, "signing in with %s: its service is not ready (HTTP 404)", who.kind)),
			"check that the machine has an identity, and msi_endpoint")
	case who.kind != viaCLI && who.kind != viaNothing:
		return fault.Hint(connect.CredentialError("signing in with "+who.String(), cmp.Or(requestFailure, err)),
			"check the tenant, the client ID and the credential")
	}

	cause, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(err.Error()), "AzureCLICredential: "), "\n")
	err = fault.New(backends.ErrDenied, "no Azure credentials: tried an access key, a SAS, a client certificate or "+
		"secret, OIDC, use_msi, the AZURE_* variables and the Azure CLI (%s)", strings.TrimSpace(cause))
	if who.passedOver != "" {
		err = fmt.Errorf("%w; passed over %s", err, who.passedOver)
	}
	return fault.Hint(err, "run `az login`, or set ARM_ACCESS_KEY or ARM_SAS_TOKEN")
}
