package connect

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/tfout/tfout/internal/fileio"
)

// Caller makes requests that share a client and headers.
type Caller struct {
	Client *http.Client
	Header http.Header
}

// Bearer returns the header for a bearer token.
func Bearer(token string) http.Header { return http.Header{"Authorization": {"Bearer " + token}} }

// BasicAuth returns the Authorization value for a user and a password.
func BasicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// Get returns the body of a 200 or 204 reply, which the caller must close. Any other status is an error.
func (c Caller) Get(ctx context.Context, url string) (io.ReadCloser, error) {
	body, _, err := c.GetDated(ctx, url)
	return body, err
}

// GetBytes returns the whole body of a 200 reply.
func (c Caller) GetBytes(ctx context.Context, url string, size fileio.Limit) ([]byte, error) {
	return c.read(ctx, http.MethodGet, url, nil, size)
}

// GetJSON decodes a 200 reply.
func (c Caller) GetJSON(ctx context.Context, url string, reply any) error {
	return c.callJSON(ctx, http.MethodGet, url, nil, reply)
}

// PostJSON decodes the reply to a POST. It is for token and key services; no store is ever sent one.
func (c Caller) PostJSON(ctx context.Context, url string, body []byte, reply any) error {
	return c.callJSON(ctx, http.MethodPost, url, body, reply)
}

func (c Caller) callJSON(ctx context.Context, method, url string, body []byte, reply any) error {
	data, err := c.read(ctx, method, url, body, fileio.MaxOutputs)
	if err != nil {
		return err
	}

	if json.Unmarshal(data, reply) == nil {
		return nil
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("<")) {
		return errors.New("the server answered with an HTML page, probably a login or error page")
	}
	return errors.New("the server's reply is not the JSON that its API defines")
}

func (c Caller) read(ctx context.Context, method, url string, body []byte, size fileio.Limit) ([]byte, error) {
	response, err := c.send(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return fileio.ReadAll(Body(response.Body), size)
}

func (c Caller) send(ctx context.Context, method, url string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		// The parser's error would quote the URL.
		return nil, errors.New("the URL is not valid")
	}

	for name, values := range c.Header {
		request.Header[name] = values
	}
	if method == http.MethodPost {
		request.Header.Set("Content-Type", "application/json")
	}

	response, err := c.Client.Do(request)
	if err != nil {
		return nil, NetworkError(err)
	}

	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		_ = response.Body.Close()
		return nil, NewStatusError(response, "")
	}
	return response, nil
}

// GetDated is Get, and also returns the reply's Last-Modified, which is zero if it has none.
func (c Caller) GetDated(ctx context.Context, url string) (io.ReadCloser, time.Time, error) {
	response, err := c.send(ctx, http.MethodGet, url, nil) //nolint:bodyclose // The caller closes it.
	if err != nil {
		return nil, time.Time{}, err
	}

	modified, _ := http.ParseTime(response.Header.Get("Last-Modified"))
	return Body(response.Body), modified, nil
}
