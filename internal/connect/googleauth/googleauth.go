// Package googleauth turns Terraform's Google settings into an authorised client, for the gcs backend and the gcp_kms
// key provider alike.
package googleauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/compute/metadata"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

const (
	platformScope = "https://www.googleapis.com/auth/cloud-platform"
	// detectionTime is the wait for a metadata service that, off Google Cloud, never answers.
	detectionTime = 2 * time.Second
)

var errNoCredentials = fault.Hint(
	fault.New(backends.ErrDenied, "no Google credentials: tried access_token, credentials, "+
		"GOOGLE_APPLICATION_CREDENTIALS, gcloud's default credentials and the metadata service"),
	"run `gcloud auth application-default login`, or check the key file")

// Settings declares what Dial reads. The variables are those that stand in for `credentials`.
func Settings(credentialVariables ...string) []backends.Setting {
	return []backends.Setting{
		{
			Name: "access_token", Env: []string{"GOOGLE_OAUTH_ACCESS_TOKEN"}, Secret: true,
			Help: "An OAuth token; beats `credentials`.",
		},
		{Name: "credentials", Env: credentialVariables, Secret: true,
			Help: "A key file's path or its JSON; the default is application default credentials."},
		{
			Name: "impersonate_service_account",
			Env:  []string{"GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT", "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT"},
			Help: "A service account to act as."},
		{Name: "impersonate_service_account_delegates", Type: backends.List, Help: "The accounts in between."},
	}
}

// Universe returns the domain of Google's APIs.
func Universe(config backends.Config) string {
	return cmp.Or(config.Text("universe_domain"), "googleapis.com")
}

// identity is who reads. States with equal identities share a token.
type identity struct {
	accessToken, keyFile, universe, scope string
	impersonated                          string
	delegates                             []string
}

type grant struct{ token, quotaProject, kind string }

// Dial returns a caller with a token for one scope, and the kind of credential.
func Dial(ctx context.Context, config backends.Config, scope string) (connect.Caller, string, error) {
	client, err := connect.Client(ctx, config, connect.Options{})
	if err != nil {
		return connect.Caller{}, "", err
	}
	who := identity{
		accessToken: config.Text("access_token"), keyFile: string(PathOrContents(config, "credentials")),
		universe: Universe(config), scope: scope,
		impersonated: config.Text("impersonate_service_account"),
		delegates:    config.List("impersonate_service_account_delegates"),
	}
	granted, err := connect.Once(ctx, connect.Key("google token", who), func() (grant, error) {
		return who.signIn(ctx, client)
	})
	return granted.caller(client), granted.kind, err
}

func (g grant) caller(client *http.Client) connect.Caller {
	header := connect.Bearer(g.token)
	if g.quotaProject != "" {
		header.Set("X-Goog-User-Project", g.quotaProject)
	}
	return connect.Caller{Client: client, Header: header}
}

// PathOrContents returns the file that a setting names, or else the setting itself.
func PathOrContents(config backends.Config, name string) []byte {
	if contents, err := fileio.ReadText(config.Path(config.Text(name))); err == nil {
		return contents
	}
	return []byte(config.Text(name))
}

func (who identity) signIn(ctx context.Context, client *http.Client) (grant, error) {
	granted := grant{token: who.accessToken, kind: "an access token"}
	if who.accessToken == "" {
		found, kind, err := who.find(client)
		if err != nil {
			return granted, err
		}

		token, err := fetchToken(ctx, found)
		if errors.Is(err, errNoCredentials) {
			return granted, err
		}

		if refusal, ok := errors.AsType[*auth.Error](err); ok && refusal.Response != nil {
			// Its own text quotes the whole reply.
			err = connect.NewStatusError(refusal.Response, "")
		}

		if err != nil {
			return granted, fault.Hint(connect.CredentialError("signing in with "+kind, err),
				"check the key, or run `gcloud auth application-default login`")
		}
		granted = grant{token: token.Value, kind: kind}
		granted.quotaProject, _ = found.QuotaProjectID(ctx)
	}

	if who.impersonated == "" {
		return granted, nil
	}
	return who.impersonate(ctx, granted.caller(client), granted.kind)
}

func (who identity) find(client *http.Client) (*auth.Credentials, string, error) {
	options := &credentials.DetectOptions{Scopes: []string{who.scope}, Client: client, UniverseDomain: who.universe,
		Logger: slog.New(slog.DiscardHandler)}
	if who.impersonated != "" {
		options.Scopes = []string{platformScope}
	}

	if who.keyFile == "" {
		found, err := detectDefault(options)
		return found, "application default credentials", err
	}

	var file struct{ Type string }
	_ = json.Unmarshal([]byte(who.keyFile), &file)
	found, err := credentials.NewCredentialsFromJSON(credentials.CredType(file.Type), []byte(who.keyFile), options)
	if err != nil {
		return nil, "", fault.New(backends.ErrDenied,
			"the credentials setting is neither a Google key file's path nor its JSON")
	}
	return found, "a key file", nil
}

// detectDefault bounds a search that takes no context.
func detectDefault(options *credentials.DetectOptions) (*auth.Credentials, error) {
	found := make(chan *auth.Credentials, 1)
	go func() {
		detected, _ := credentials.DetectDefault(options)
		found <- detected
	}()

	select {
	case detected := <-found:
		if detected != nil {
			return detected, nil
		}
	case <-time.After(detectionTime):
	}
	return nil, errNoCredentials
}

// fetchToken gives a metadata service that was detected all the time that it needs, as in a new GKE pod. One that then
// has no token to give, the last resort, means that there are no credentials.
func fetchToken(ctx context.Context, found *auth.Credentials) (*auth.Token, error) {
	token, err := found.Token(ctx)
	if err == nil || len(found.JSON()) > 0 {
		return token, err
	}

	refusal, isRefusal := errors.AsType[*metadata.Error](err)
	exchange, isExchange := errors.AsType[*url.Error](err)
	switch {
	case isRefusal && errors.Is(connect.StatusError{Status: refusal.Code}, backends.ErrTemporary):
		return nil, connect.Busy(fmt.Sprint("the metadata service, HTTP ", refusal.Code))
	case isExchange && exchange.Timeout():
		return nil, connect.Busy("the metadata service is slow to answer")
	}
	return nil, errNoCredentials
}

// impersonate makes its one request itself, since the library's package for it links gRPC and adds 15 MB.
func (who identity) impersonate(ctx context.Context, caller connect.Caller, kind string) (grant, error) {
	const accounts = "projects/-/serviceAccounts/"
	delegates := []string{}
	for _, delegate := range who.delegates {
		delegates = append(delegates, accounts+delegate)
	}

	var reply struct{ AccessToken string }
	address := "https://iamcredentials." + who.universe + "/v1/" + accounts + url.PathEscape(who.impersonated) +
		":generateAccessToken"
	request := jsonvalue.Encode(map[string]any{"scope": []string{who.scope}, "delegates": delegates})
	if err := caller.PostJSON(ctx, address, request, &reply); err != nil {
		return grant{}, fault.Hint(connect.CredentialError("impersonating "+who.impersonated, err),
			"used "+kind+"; it needs roles/iam.serviceAccountTokenCreator")
	}
	return grant{token: reply.AccessToken, kind: kind + ", impersonating " + who.impersonated}, nil
}
