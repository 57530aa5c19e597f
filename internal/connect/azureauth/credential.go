package azureauth

import (
	"cmp"
	"context"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fileio"
)

// This file makes azidentity's credential for each kind of identity.

// Instance discovery would ask the public cloud to vouch for an authority that the user chose.
const noDiscovery = true

func (who Identity) credential(config backends.Config, transport *watchedTransport) (azcore.TokenCredential, error) {
	options := ClientOptions(transport)
	options.Cloud.ActiveDirectoryAuthorityHost = who.Cloud.login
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
		return who.fromEnvironment(config, options)
	case viaWorkload:
		return azidentity.NewWorkloadIdentityCredential(
			&azidentity.WorkloadIdentityCredentialOptions{
				ClientOptions: options, DisableInstanceDiscovery: noDiscovery, TenantID: who.tenant,
			})
	case viaCLI:
		return azidentity.NewAzureCLICredential(
			&azidentity.AzureCLICredentialOptions{TenantID: who.tenant, Subscription: who.subscription})
	}
	return nil, errors.New("use_cli is false")
}

// fromEnvironment reads azidentity's variables itself, since EnvironmentCredential cannot be given a tenant.
func (who Identity) fromEnvironment(
	config backends.Config, options azcore.ClientOptions,
) (azcore.TokenCredential, error) {
	client := config.Getenv("AZURE_CLIENT_ID")
	if secret := config.Getenv("AZURE_CLIENT_SECRET"); secret != "" {
		return azidentity.NewClientSecretCredential(who.tenant, client, secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: noDiscovery})
	}

	stored, err := fileio.ReadBytes(config.Getenv("AZURE_CLIENT_CERTIFICATE_PATH"))
	if err != nil {
		return nil, err
	}
	chain, key, err := parseCertificate(stored, config.Getenv("AZURE_CLIENT_CERTIFICATE_PASSWORD"))
	if err != nil {
		return nil, err
	}

	sendsChain, _ := strconv.ParseBool(config.Getenv("AZURE_CLIENT_SEND_CERTIFICATE_CHAIN"))
	return azidentity.NewClientCertificateCredential(who.tenant, client, chain, key,
		&azidentity.ClientCertificateCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: noDiscovery, SendCertificateChain: sendsChain,
		})
}

// parseCertificate does not leave PKCS#12 to azidentity, which cannot open what OpenSSL 3 writes.
func parseCertificate(data []byte, password string) ([]*x509.Certificate, crypto.PrivateKey, error) {
	if strings.Contains(string(data), "-----BEGIN") {
		return azidentity.ParseCertificates(data, nil)
	}
	key, certificate, chain, err := pkcs12.DecodeChain(data, password)
	return append([]*x509.Certificate{certificate}, chain...), key, err
}

func (who Identity) requestAssertion(ctx context.Context, client *http.Client) (string, error) {
	address, err := url.Parse(who.requestURL)
	if err != nil {
		return "", errors.New("oidc_request_url is not a valid URL")
	}

	query := address.Query()
	query.Set("audience", cmp.Or(query.Get("audience"), who.Cloud.oidcAudience))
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
