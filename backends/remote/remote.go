// Package remote reads a state from HCP Terraform, Terraform Enterprise or a compatible host, as the remote backend
// or a cloud block configures it.
package remote

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
)

// Driver returns the remote backend. Its URLs are remote://HOST/ORGANIZATION/WORKSPACE.
func Driver() backends.Driver {
	driver := newDriver("remote", nil, nil, remoteWorkspace,
		backends.Setting{Name: "prefix", Help: "Each workspace's name is this and the local name."})
	driver.ParseURL, driver.List, driver.Workspaces = parseURL, list, remoteWorkspaces
	return driver
}

// CloudDriver returns the backend of a cloud block.
func CloudDriver() backends.Driver {
	driver := newDriver("cloud", []string{"TF_CLOUD_HOSTNAME"}, []string{"TF_CLOUD_ORGANIZATION"}, cloudWorkspace,
		backends.Setting{Name: "tags", Type: backends.Any,
			Help: "A list or map that narrows the list of workspaces; the selected name is used as it is."},
		backends.Setting{Name: "project", Env: []string{projectVariable}, Help: "Narrows the list of workspaces too."})
	driver.Workspaces = cloudWorkspaces
	return driver
}

// naming gives the host's name for the workspace that a configuration selects.
type naming func(backends.Config) (string, error)

func newDriver(
	name string, hostEnv, organizationEnv []string, workspace naming, fields ...backends.Setting,
) backends.Driver {
	return backends.Driver{
		Name: name,
		Settings: []backends.Setting{
			{Name: "hostname", Env: hostEnv, Help: "Default `app.terraform.io`."},
			{Name: "organization", Env: organizationEnv, Required: true, Help: "The organization."},
			{
				Name: "token", Secret: true,
				Help: "Default: `TF_TOKEN_<host>`, then `terraform login`'s files, then the credentials helper.",
			},
			{Name: "workspaces", Type: backends.Object, Help: "Which workspaces.",
				Fields: append([]backends.Setting{{Name: "name", Help: "The one workspace."}}, fields...)},
		},
		Locate: func(config backends.Config) string {
			name, _ := workspace(config)
			return strings.TrimSuffix("remote://"+hostname(config)+"/"+config.Text("organization")+"/"+name, "/")
		},
		Open:     workspace.open,
		Lock:     workspace.lock,
		Versions: workspace.versions,
	}
}

func hostname(config backends.Config) string {
	return cmp.Or(config.Text("hostname"), "app.terraform.io")
}

func parseURL(text string) (map[string]any, error) {
	rest, ok := strings.CutPrefix(text, "remote://")
	if !ok {
		return nil, nil
	}
	parts := strings.Split(rest, "/")
	if len(parts) != 3 || parts[0] == "" || parts[1] == "" || parts[2] == "" || strings.ContainsAny(rest, "@?") {
		return nil, errors.New("a remote source is written remote://HOST/ORGANIZATION/WORKSPACE")
	}

	host, organization, name := parts[0], parts[1], parts[2]
	return map[string]any{"hostname": host, "organization": organization, "workspaces": map[string]any{"name": name}}, nil
}

func remoteWorkspace(config backends.Config) (string, error) {
	fields := config.Object("workspaces")
	prefix := fields.Text("prefix")
	switch {
	case fields.Has("name") == fields.Has("prefix"):
		return "", fault.Usage("workspaces needs either name or prefix")
	case fields.Has("name"):
		return onlyWorkspace(config)
	case config.InDefaultWorkspace():
		return "", errNoneSelected
	}
	return prefix + strings.TrimPrefix(config.Workspace, prefix), nil
}

func cloudWorkspace(config backends.Config) (string, error) {
	switch {
	case config.Object("workspaces").Has("name"):
		return onlyWorkspace(config)
	case config.InDefaultWorkspace():
		return "", errNoneSelected
	}
	return config.Workspace, nil
}

// errNoneSelected counts as not found, so that it comes with the list of workspaces.
var errNoneSelected = fault.HintWith(
	fault.New(backends.ErrNotFound, "no workspace is selected, and this backend has no default one"),
	"pass %s", fault.Named("workspace"))

func onlyWorkspace(config backends.Config) (string, error) {
	name := config.Object("workspaces").Text("name")
	if !config.InDefaultWorkspace() && config.Workspace != name {
		return name, fault.Hint(
			fault.Usage("workspace %q was asked for, and the only one configured is %q", config.Workspace, name),
			"leave the workspace out, and unset TF_WORKSPACE")
	}
	return name, nil
}
