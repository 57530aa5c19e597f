package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"time"

	svchost "github.com/hashicorp/terraform-svchost"
	"github.com/hashicorp/terraform-svchost/disco"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
)

var errNotTheAPI = errors.New("the server's reply is not the JSON that its API defines")

// service is one host's API, with a token for it.
type service struct {
	connect.Caller
	base       *url.URL
	credential string
}

// item is one JSON:API resource, with every attribute that tfout reads from any of them.
type item struct {
	ID, Type   string
	Attributes struct {
		Name, Username string
		ExecutionMode  string `json:"execution-mode"`
		DownloadURL    string `json:"hosted-state-download-url"`
		CreatedAt      string `json:"created-at"`
		Status         string
		Locked         *bool
		Serial         *uint64
		Sensitive      bool
		Value          json.RawMessage
		Type           json.RawMessage `json:"detailed-type"`
	}
	Relationships struct {
		Run, Workspace relation
		Creator        relation `json:"created-by"`
	}

	// page is the number of the page that listed it, and creator the name that the page included.
	page    int
	creator string
}

// relation has no ID if there is nothing at its other end.
type relation struct{ Data struct{ ID string } }

func (i item) isLocked() bool { return i.Attributes.Locked != nil && *i.Attributes.Locked }

// created is zero if the host does not say.
func (i item) created() time.Time {
	moment, _ := time.Parse(time.RFC3339, i.Attributes.CreatedAt)
	return moment
}

func dial(ctx context.Context, config backends.Config) (service, error) {
	host, err := parseHost(hostname(config))
	if err != nil {
		return service{}, fault.Usage("hostname is not a valid host name")
	}

	return connect.Once(ctx, connect.Key("remote service", host, config.Text("token")), func() (service, error) {
		return newService(ctx, config, host)
	})
}

func newService(ctx context.Context, config backends.Config, host svchost.Hostname) (service, error) {
	stored := readCLIConfig(config, host)
	token, err := findToken(config, stored, host)
	if err != nil {
		return service{}, err
	}
	client, err := connect.Client(ctx, config, connect.Options{})
	if err != nil {
		return service{}, err
	}

	caller := connect.Caller{Client: client, Header: connect.Bearer(token.value)}
	caller.Header.Set("Accept", "application/vnd.api+json, application/json")
	base, err := discover(ctx, caller, host, stored.services)
	if err != nil {
		return service{}, err
	}

	caller.Client, err = pacedClient(ctx, client, base.Host)
	return service{Caller: caller, base: base, credential: token.origin}, err
}

// parseHost also takes a name in punycode, which is the only way to write one in a variable's name.
func parseHost(written string) (svchost.Hostname, error) {
	return svchost.ForComparison(svchost.ForDisplay(written))
}

// discover fetches the host's document itself, since disco's own client has other retries and no context. The
// services of a host block, if there is one, replace that document.
func discover(
	ctx context.Context, caller connect.Caller, host svchost.Hostname, services map[string]any,
) (*url.URL, error) {
	if services == nil {
		err := caller.GetJSON(ctx, "https://"+host.String()+"/.well-known/terraform.json", &services)
		if err != nil && !errors.Is(err, backends.ErrNotFound) {
			return nil, fmt.Errorf("service discovery: %w", err)
		}
	}

	discovery := disco.New()
	discovery.ForceHostServices(host, services)
	for _, id := range []string{"tfe.v2", "tfe.v2.1", "tfe.v2.2", "state.v2"} {
		if base, err := discovery.DiscoverServiceURL(host, id); err == nil && base.Scheme == "https" {
			return base.JoinPath("/"), nil
		}
	}
	return nil, fmt.Errorf("%s does not offer Terraform's remote state API over https", host.ForDisplay())
}

func (s service) url(segments ...string) string {
	for i, segment := range segments {
		segments[i] = url.PathEscape(segment)
	}
	return s.base.String() + strings.Join(segments, "/")
}

func (s service) get(ctx context.Context, address string) (item, error) {
	var reply struct{ Data item }
	err := s.GetJSON(ctx, address, &reply)
	if err == nil && reply.Data.ID == "" {
		err = errNotTheAPI
	}
	return reply.Data, err
}

// items follows page numbers and not links, so that the token goes nowhere else.
func (s service) items(ctx context.Context, address string, query url.Values) iter.Seq2[item, error] {
	type page = connect.Page[item, int]
	return connect.Paged(func(number int) (page, error) {
		number = max(number, 1)
		query.Set("page[size]", "100")
		query.Set("page[number]", strconv.Itoa(number))
		var reply struct {
			Data, Included []item
			Meta           struct {
				Pagination struct {
					Next  int `json:"next-page"`
					Total int `json:"total-pages"`
				}
			}
		}

		err := s.GetJSON(ctx, address+"?"+query.Encode(), &reply)
		pagination := reply.Meta.Pagination
		switch {
		case err != nil:
			return page{}, err
		case reply.Data == nil:
			return page{}, connect.ErrNotAListing
		case pagination.Next == 0 && number < pagination.Total:
			return page{}, connect.ErrNoNextPage
		}

		usernames := map[string]string{}
		for _, user := range reply.Included {
			usernames[user.ID] = user.Attributes.Username
		}
		for i, listed := range reply.Data {
			reply.Data[i].page, reply.Data[i].creator = number, usernames[listed.Relationships.Creator.Data.ID]
		}
		return page{Items: reply.Data, Next: pagination.Next}, nil
	})
}

func (s service) list(ctx context.Context, address string, query url.Values) ([]item, error) {
	return connect.Collect(s.items(ctx, address, query))
}
