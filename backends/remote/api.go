package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/jsonvalue"
)

// service is one host's API, with a token for it.
type service struct {
	connect.Caller
	base       *url.URL
	credential string
}

// item is one JSON:API resource, with every attribute that tfout reads from any of them.
type item struct {
	ID         string
	Attributes struct {
		Name        string
		DownloadURL string `json:"hosted-state-download-url"`
		Status      string
		Sensitive   bool
		Value       json.RawMessage
		Type        json.RawMessage `json:"detailed-type"`
	}
}

func dial(ctx context.Context, config backends.Config) (service, error) {
	host, given := hostname(config), config.Text("token")
	return connect.Once(ctx, connect.Key("remote service", host, given), func() (service, error) {
		token, origin := given, "the token setting"
		client, err := connect.Client(ctx, connect.Options{})
		if err == nil && token == "" {
			token, origin, err = findToken(ctx, host)
		}
		if err != nil {
			return service{}, err
		}
		s := service{Caller: connect.Caller{Client: client, Header: connect.Bearer(token)}, credential: origin}
		s.Header.Set("Accept", "application/vnd.api+json, application/json")
		s.base, err = discover(ctx, s.Caller, host)
		return s, err
	})
}

func discover(ctx context.Context, caller connect.Caller, host string) (*url.URL, error) {
	document := &url.URL{Scheme: "https", Host: host, Path: "/.well-known/terraform.json"}
	var services map[string]any
	if err := caller.GetJSON(ctx, document.String(), &services); err != nil && !errors.Is(err, backends.ErrNotFound) {
		return nil, fmt.Errorf("service discovery: %w", err)
	}
	for _, id := range []string{"tfe.v2", "tfe.v2.1", "tfe.v2.2", "state.v2"} {
		if path, ok := services[id].(string); ok {
			if base, err := document.Parse(strings.TrimSuffix(path, "/") + "/"); err == nil && base.Scheme == "https" {
				return base, nil
			}
		}
	}
	return nil, fmt.Errorf("%s does not offer Terraform's remote state API over https", host)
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
		err = errors.New("the server's reply is not the JSON that its API defines")
	}
	return reply.Data, err
}

// list follows page numbers and not links, so that the token goes nowhere else.
func (s service) list(ctx context.Context, address string, query url.Values) (items []item, pages int, err error) {
	query.Set("page[size]", "100")
	for page := 1; ; page++ {
		query.Set("page[number]", strconv.Itoa(page))
		var reply struct {
			Data []item
			Meta struct {
				Pagination struct {
					Next int `json:"next-page"`
				}
			}
		}
		if err := s.GetJSON(ctx, address+"?"+query.Encode(), &reply); err != nil {
			return nil, page, err
		}
		if items = append(items, reply.Data...); reply.Meta.Pagination.Next <= page {
			return items, page, nil
		}
	}
}

func workspaces(ctx context.Context, config backends.Config) ([]string, error) {
	s, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}
	fields := config.Object("workspaces")
	query := tagFilter(fields.Value("tags"))
	prefix := fields.Text("prefix")
	if prefix != "" {
		query.Set("search[name]", prefix)
	}
	items, _, err := s.list(ctx, s.url("organizations", config.Text("organization"), "workspaces"), query)
	var names []string
	for _, workspace := range items {
		if name, matches := strings.CutPrefix(workspace.Attributes.Name, prefix); matches {
			names = append(names, name)
		}
	}
	return names, err
}

func tagFilter(tags any) url.Values {
	query := url.Values{}
	switch tags := tags.(type) {
	case []any:
		var names []string
		for _, tag := range tags {
			names = append(names, jsonvalue.Text(jsonvalue.Encode(tag)))
		}
		query.Set("search[tags]", strings.Join(names, ","))
	case map[string]any:
		// Terraform's pointer stores the value beside its type.
		if _, wrapped := tags["type"].([]any); wrapped {
			return tagFilter(tags["value"])
		}
		for i, key := range slices.Sorted(maps.Keys(tags)) {
			query.Set(fmt.Sprintf("filter[tagged][%d][key]", i), key)
			query.Set(fmt.Sprintf("filter[tagged][%d][value]", i), jsonvalue.Text(jsonvalue.Encode(tags[key])))
		}
	}
	return query
}
