package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/connect"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
)

const projectVariable = "TF_CLOUD_PROJECT"

func list(ctx context.Context, config backends.Config) ([]backends.Listed, error) {
	host, organization := hostname(config), config.Text("organization")
	prefix, err := connect.FixedPrefix(config.Object("workspaces").Text("name"), host, organization)
	if err != nil {
		return nil, err
	}
	items, err := listWorkspaces(ctx, config, prefix, url.Values{})

	var objects []backends.Listed
	for _, workspace := range items {
		name := workspace.Attributes.Name
		objects = append(objects, backends.Listed{
			Location: "remote://" + host + "/" + organization + "/" + name,
			Settings: map[string]any{"workspaces": map[string]any{"name": name}},
			Locked:   workspace.isLocked(),
		})
	}
	return objects, err
}

// remoteWorkspaces gives the local names, which lack the prefix.
func remoteWorkspaces(ctx context.Context, config backends.Config) ([]string, error) {
	fields := config.Object("workspaces")
	if !fields.Has("prefix") {
		return naming(remoteWorkspace).onlyDefault(ctx, config)
	}

	items, err := listWorkspaces(ctx, config, fields.Text("prefix"), url.Values{})
	return namesOf(items, fields.Text("prefix")), err
}

func cloudWorkspaces(ctx context.Context, config backends.Config) ([]string, error) {
	fields := config.Object("workspaces")
	if fields.Has("name") {
		return naming(cloudWorkspace).onlyDefault(ctx, config)
	}

	filter := tagFilter(fields.Value("tags"))
	if project := cmp.Or(fields.Text("project"), config.Getenv(projectVariable)); project != "" {
		if err := addProject(ctx, config, filter, project); err != nil {
			return nil, err
		}
	}
	items, err := listWorkspaces(ctx, config, "", filter)
	return namesOf(items, ""), err
}

// onlyDefault is for a configuration that names one workspace, which is then read without being asked for.
func (workspaceOf naming) onlyDefault(ctx context.Context, config backends.Config) ([]string, error) {
	_, err := workspaceOf.find(ctx, config)
	if errors.Is(err, backends.ErrNotFound) {
		return nil, nil
	}
	return []string{backends.DefaultWorkspace}, err
}

// suggestWorkspaces helps with a mistyped name, which a configuration's own list of one cannot.
func suggestWorkspaces(ctx context.Context, config backends.Config, missing error) error {
	const listingTime = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, listingTime)
	defer cancel()

	items, err := listWorkspaces(ctx, config, "", url.Values{})
	if err != nil || len(items) == 0 {
		return missing
	}
	return fault.Hint(missing, "workspaces that exist: "+fault.List(namesOf(items, "")))
}

func listWorkspaces(ctx context.Context, config backends.Config, prefix string, filter url.Values) ([]item, error) {
	s, err := dial(ctx, config)
	if err != nil {
		return nil, err
	}

	if prefix != "" {
		filter.Set("search[name]", prefix)
	}
	items, err := s.list(ctx, s.url("organizations", config.Text("organization"), "workspaces"), filter)
	if errors.Is(err, backends.ErrDenied) || errors.Is(err, backends.ErrNotFound) {
		return nil, fault.Hint(err,
			"used "+s.credential+"; listing needs a token that may read the organization's workspaces")
	}

	// The search finds the prefix anywhere in a name.
	lacksPrefix := func(workspace item) bool { return !strings.HasPrefix(workspace.Attributes.Name, prefix) }
	return slices.DeleteFunc(items, lacksPrefix), err
}

func namesOf(workspaces []item, prefix string) (names []string) {
	for _, workspace := range workspaces {
		names = append(names, strings.TrimPrefix(workspace.Attributes.Name, prefix))
	}
	return names
}

// addProject narrows a filter to a project. As in Terraform, one that the token cannot see narrows nothing.
func addProject(ctx context.Context, config backends.Config, filter url.Values, name string) error {
	s, err := dial(ctx, config)
	if err != nil {
		return err
	}

	address := s.url("organizations", config.Text("organization"), "projects")
	projects, err := s.list(ctx, address, url.Values{"filter[names]": {name}})
	if err != nil && !errors.Is(err, backends.ErrNotFound) {
		return connect.HintDenied(err, s.credential, "it must be able to see the project")
	}

	for _, project := range projects {
		if project.Attributes.Name == name {
			filter.Set("filter[project][id]", project.ID)
		}
	}
	return nil
}

func tagFilter(tags any) url.Values {
	query := url.Values{}
	switch tags := jsonvalue.Unwrap(tags).(type) {
	case []any:
		var names []string
		for _, tag := range tags {
			names = append(names, jsonvalue.Text(jsonvalue.Encode(tag)))
		}
		query.Set("search[tags]", strings.Join(names, ","))
	case map[string]any:
		for i, key := range slices.Sorted(maps.Keys(tags)) {
			query.Set(fmt.Sprintf("filter[tagged][%d][key]", i), key)
			query.Set(fmt.Sprintf("filter[tagged][%d][value]", i), jsonvalue.Text(jsonvalue.Encode(tags[key])))
		}
	}
	return query
}
