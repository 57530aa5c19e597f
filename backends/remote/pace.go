package remote

import (
	"context"
	"net/http"
	"strconv"

	"golang.org/x/time/rate"

	"github.com/tfout/tfout/internal/connect"
)

const (
	// usualLimit is the requests a second that HCP allows each user. A host that differs says so in its replies.
	usualLimit = 30
	// burst lets one workspace be read without a pause.
	burst = 5
)

// paced keeps the requests to one host under its limit.
type paced struct {
	next    http.RoundTripper
	host    string
	limiter *rate.Limiter
}

// pacedClient returns a copy of client that shares the host's allowance with the rest of the run.
func pacedClient(ctx context.Context, client *http.Client, host string) (*http.Client, error) {
	limiter, err := connect.Once(ctx, connect.Key("remote limiter", host), func() (*rate.Limiter, error) {
		return rate.NewLimiter(steadyRate(usualLimit), burst), nil
	})

	copied := *client
	copied.Transport = paced{client.Transport, host, limiter}
	return &copied, err
}

// steadyRate leaves room for the burst within any one second.
func steadyRate(limit float64) rate.Limit { return rate.Limit(max(limit-burst, limit/2)) }

func (p paced) RoundTrip(request *http.Request) (*http.Response, error) {
	// Downloads come from another host, which has no such limit.
	if request.URL.Host != p.host {
		return p.next.RoundTrip(request)
	}
	if p.limiter.Wait(request.Context()) != nil {
		return nil, connect.Busy("its limit on requests leaves too little time")
	}

	response, err := p.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if limit, _ := strconv.ParseFloat(response.Header.Get("X-RateLimit-Limit"), 64); limit >= 1 {
		p.limiter.SetLimit(steadyRate(limit))
	}
	return response, nil
}
