package azurerm

import (
	"cmp"
	"context"
	"crypto"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

// sharedTokens is an azcore.TokenCredential that signs in once a run for each identity and scope.
type sharedTokens struct {
	who    identity
	client *http.Client
}

func (s sharedTokens) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return connect.Once(ctx, connect.Key("azure token", s.who, options.Scopes), func() (azcore.AccessToken, error) {
		watched := &watchedTransport{client: s.client, managedEndpoint: s.who.managedEndpoint}
		credential, err := s.who.credential(watched)
		var token azcore.AccessToken
		if err == nil {
			token, err = credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: options.Scopes})
		}
		if err != nil {
			return token, s.who.explain(err, watched.failure)
		}
		return token, nil
	})
}

func (who identity) credential(transport *watchedTransport) (azcore.TokenCredential, error) {
	options := clientOptions(nil)
	options.Transport, options.Cloud.ActiveDirectoryAuthorityHost = transport, who.cloud.login
	// Instance discovery would ask the public cloud to vouch for an authority that the user chose.
	const noDiscovery = true
	withAssertion := func(assertion func(context.Context) (string, error)) (azcore.TokenCredential, error) {
		return azidentity.NewClientAssertionCredential(who.tenant, who.client, assertion,
			&azidentity.ClientAssertionCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: noDiscovery})
	}

	switch who.kind {
	case viaCertificate:
		chain, key, err := parseCertificate([]byte(who.certificate), who.password)
		if err != nil {
			return nil, err
		}
		return azidentity.NewClientCertificateCredential(who.tenant, who.client, chain, key,
			&azidentity.ClientCertificateCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: noDiscovery})
	case viaSecret, viaAWX:
		return azidentity.NewClientSecretCredential(who.tenant, who.client, who.secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: noDiscovery})
	case viaOIDC:
		return withAssertion(func(context.Context) (string, error) { return who.token, nil })
	case viaPipelines, viaGitHub:
		// azidentity has no provider for GitHub, and takes the Azure DevOps URL only from this variable.
		if who.isPipelinesOwnURL {
			return azidentity.NewAzurePipelinesCredential(who.tenant, who.client, who.pipeline, who.requestToken,
				&azidentity.AzurePipelinesCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: noDiscovery})
		}
		return withAssertion(func(ctx context.Context) (string, error) {
			assertion, err := who.requestAssertion(ctx, transport.client)
			if err != nil {
				transport.failure = fmt.Errorf("asking the CI system for a token: %w", err)
			}
			return assertion, err
		})
	case viaManaged:
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if who.client != "" {
			managed.ID = azidentity.ClientID(who.client)
		}
		return azidentity.NewManagedIdentityCredential(managed)
	case viaEnvironment:
		return azidentity.NewEnvironmentCredential(
			&azidentity.EnvironmentCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: noDiscovery})
	case viaWorkload:
		return azidentity.NewWorkloadIdentityCredential(
			&azidentity.WorkloadIdentityCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: noDiscovery})
	case viaCLI:
		return azidentity.NewAzureCLICredential(
			&azidentity.AzureCLICredentialOptions{TenantID: who.tenant, Subscription: who.subscription})
	}
	return nil, errors.New("use_cli is false")
}

// parseCertificate does not leave PKCS#12 to azidentity, which cannot open what OpenSSL 3 writes.
func parseCertificate(data []byte, password string) ([]*x509.Certificate, crypto.PrivateKey, error) {
	if strings.Contains(string(data), "-----BEGIN") {
		return azidentity.ParseCertificates(data, nil)
	}
	key, certificate, chain, err := pkcs12.DecodeChain(data, password)
	return append([]*x509.Certificate{certificate}, chain...), key, err
}

func (who identity) requestAssertion(ctx context.Context, client *http.Client) (string, error) {
	address, err := url.Parse(who.requestURL)
	if err != nil {
		return "", errors.New("oidc_request_url is not a valid URL")
	}

	query := address.Query()
	query.Set("audience", cmp.Or(query.Get("audience"), who.cloud.oidcAudience))
	if who.kind == viaPipelines {
		query.Set("api-version", "7.1")
		query.Set("serviceConnectionId", who.pipeline)
	}

	address.RawQuery = query.Encode()
	var reply struct{ Value, OIDCToken string }
	caller := connect.Caller{Client: client, Header: connect.Bearer(who.requestToken)}
	if who.kind == viaPipelines {
		err = caller.PostJSON(ctx, address.String(), nil, &reply)
	} else {
		err = caller.GetJSON(ctx, address.String(), &reply)
	}
	return cmp.Or(reply.OIDCToken, reply.Value), err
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

// entraCode returns a refusal's codes, such as "invalid_client AADSTS7000215", and not its free text.
func entraCode(response *http.Response) string {
	const maxReplyBytes = 64 << 10
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	_ = response.Body.Close()
	response.Body = io.NopCloser(strings.NewReader(string(body)))
	var reply struct{ Error string }
	_ = json.Unmarshal(body, &reply)

	code := regexp.MustCompile(`^[a-z_]+$`).FindString(reply.Error)
	number := regexp.MustCompile(`AADSTS\d+`).Find(body)
	return strings.TrimSpace(code + " " + string(number))
}

func (who identity) explain(err, requestFailure error) error {
	if who.kind != viaCLI && who.kind != viaNothing {
		return fault.Hint(connect.CredentialError("signing in with "+who.kind, cmp.Or(requestFailure, err)),
			"check the tenant, the client ID and the credential")
	}
	cause, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(err.Error()), "AzureCLICredential: "), "\n")
	return fault.Hint(fault.New(backends.ErrDenied,
		"no Azure credentials: tried an access key, a SAS, a client certificate or secret, OIDC, "+
			"use_msi, the AZURE_* variables and the Azure CLI (%s)", strings.TrimSpace(cause)),
		"run `az login`, or set ARM_ACCESS_KEY or ARM_SAS_TOKEN")
}
