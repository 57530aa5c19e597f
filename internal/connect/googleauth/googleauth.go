package gcs

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/jsonvalue"
)

const (
	readScope     = "https://www.googleapis.com/auth/devstorage.read_only"
	platformScope = "https://www.googleapis.com/auth/cloud-platform"
	// detectionTime is the wait for a metadata service that, off Google Cloud, never answers.
	detectionTime = 2 * time.Second
)

var errNoCredentials = fault.Hint(
	fault.New(backends.ErrDenied, "no Google credentials: tried access_token, credentials, "+
		"GOOGLE_APPLICATION_CREDENTIALS, gcloud's default credentials and the metadata service"),
	"run `gcloud auth application-default login`, or check the key file")

// identity is who reads. States with equal identities share a token.
type identity struct {
	accessToken, keyFile, universe string
	impersonated                   string
	delegates                      []string
}

type grant struct{ token, quotaProject, kind string }

func dial(ctx context.Context, config backends.Config) (connect.Caller, string, error) {
	client, err := connect.Client(ctx, config, connect.Options{})
	if err != nil {
		return connect.Caller{}, "", err
	}
	who := identity{
		accessToken: config.Text("access_token"), keyFile: string(pathOrContents(config, "credentials")),
		universe:     universe(config),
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

// pathOrContents returns the file that a setting names, or else the setting itself.
func pathOrContents(config backends.Config, name string) []byte {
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
	options := &credentials.DetectOptions{Scopes: []string{readScope}, Client: client, UniverseDomain: who.universe,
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

// fetchToken takes a metadata service that gives none, the last resort, to mean that there are no credentials.
func fetchToken(ctx context.Context, found *auth.Credentials) (*auth.Token, error) {
	if len(found.JSON()) > 0 {
		return found.Token(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, detectionTime)
	defer cancel()
	token, err := found.Token(ctx)
	if err != nil {
		return nil, errNoCredentials
	}
	return token, nil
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
	request := jsonvalue.Encode(map[string]any{"scope": []string{readScope}, "delegates": delegates})
	if err := caller.PostJSON(ctx, address, request, &reply); err != nil {
		return grant{}, fault.Hint(connect.CredentialError("impersonating "+who.impersonated, err),
			"used "+kind+"; it needs roles/iam.serviceAccountTokenCreator")
	}
	return grant{token: reply.AccessToken, kind: kind + ", impersonating " + who.impersonated}, nil
}
