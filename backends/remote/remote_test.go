package remote

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunIsolated(m) }

func source(hcp *testkit.HCP, token any) backends.Source {
	return backends.Source{Settings: testkit.Object{
		"hostname": hcp.Address, "organization": "acme", "token": token, "workspaces": testkit.Object{"name": "app-dev"},
	}}
}

func TestOpen(t *testing.T) {
	hcp, state := testkit.NewHCP(t), testkit.Fixture("terraform-all-types.tfstate")
	hcp.Put("app-dev", state)
	byPrefix := func(workspace string) backends.Source {
		prefixed := source(hcp, testkit.HCPToken)
		prefixed.Settings["workspaces"], prefixed.Workspace = testkit.Object{"prefix": "app-"}, workspace
		return prefixed
	}

	t.Run("by name", func(t *testing.T) { testkit.Reads(t, Driver(), source(hcp, testkit.HCPToken), state, "token") })
	t.Run("by prefix", func(t *testing.T) { testkit.Reads(t, Driver(), byPrefix("dev"), state, "token") })
	t.Run("a token that may read only outputs", func(t *testing.T) {
		composed, _, err := testkit.Read(t, Driver(), source(hcp, testkit.HCPOutputsToken))
		testkit.Check(err)

		testkit.Equal(t, testkit.ValuesOf(composed), testkit.ValuesOf(testkit.Fixture("terraform-all-types.output.json")))
	})

	t.Run("outputs that are not ready", func(t *testing.T) {
		hcp.FailNext("/current-state-version-outputs", http.StatusServiceUnavailable)
		testkit.Refuses(t, Driver(), source(hcp, testkit.HCPOutputsToken), backends.ErrTemporary)
	})
	t.Run("a wrong token", func(t *testing.T) {
		testkit.Refuses(t, Driver(), source(hcp, testkit.Canary), backends.ErrDenied, "HTTP 401")
	})
	t.Run("no such workspace", func(t *testing.T) {
		testkit.Refuses(t, Driver(), byPrefix("prod"), backends.ErrNotFound, "workspaces that exist: dev")
	})
}

func TestTokenLookup(t *testing.T) {
	hcp := testkit.NewHCP(t)
	hcp.Put("app-dev", "the state")

	t.Run("none", func(t *testing.T) {
		testkit.Refuses(t, Driver(), source(hcp, nil), backends.ErrDenied, "terraform login")
	})
	for name, content := range map[string]string{
		"terraformrc": fmt.Sprintf("credentials %q {\n  token = %q\n}\n", hcp.Address, testkit.HCPToken),
		"cli.json":    fmt.Sprintf(`{"credentials": {%q: {"token": %q}}}`, hcp.Address, testkit.HCPToken),
	} {
		t.Run(name, func(t *testing.T) {
			configured := source(hcp, nil)
			configured.Env = map[string]string{"TF_CLI_CONFIG_FILE": testkit.Write(filepath.Join(t.TempDir(), name), content)}
			testkit.Reads(t, Driver(), configured, "the state", name)
		})
	}
}

func TestTheTokenVariableIsTheHostsOwn(t *testing.T) {
	hcp := testkit.NewHCP(t)
	hcp.Put("app-dev", "the state")
	variable := "TF_TOKEN_" + strings.ReplaceAll(hcp.Address, ".", "_")

	fromVariable := source(hcp, nil)
	fromVariable.Env = map[string]string{"TF_TOKEN_app_terraform_io": testkit.Canary}
	testkit.Refuses(t, Driver(), fromVariable, backends.ErrDenied, "no token", variable)

	fromVariable.Env[variable] = testkit.HCPToken
	testkit.Reads(t, Driver(), fromVariable, "the state", variable)
}

func TestABrokenCLIConfigurationIsNamedAndNotQuoted(t *testing.T) {
	broken := source(testkit.NewHCP(t), nil)
	path := testkit.Write(t.TempDir()+"/terraformrc", "credentials \"a\" {\n  token = "+testkit.Canary+"\n}\n")
	broken.Env = map[string]string{"TF_CLI_CONFIG_FILE": path}

	testkit.Refuses(t, Driver(), broken, nil, "terraformrc:2: this is not valid CLI configuration")
}

func TestAListingThatEndsEarlyIsAnError(t *testing.T) {
	const firstPage = `{"data": [], "meta": {"pagination": {"next-page": 2, "total-pages": 3}}}`

	for secondPage, want := range map[string]string{
		"{}":      "not a page of the listing",
		"<html>":  "HTML page",
		firstPage: "has more pages",
		`{"data": [], "meta": {"pagination": {"total-pages": 3}}}`: "has more pages",
	} {
		server := testkit.Serve(t, "https", func(w http.ResponseWriter, r *http.Request) {
			pages := map[string]string{"": `{"tfe.v2": "/api/"}`, "1": firstPage, "2": secondPage}
			fmt.Fprint(w, pages[r.FormValue("page[number]")])
		})

		_, err := testkit.List(t, Driver(), backends.Source{Settings: testkit.Object{
			"hostname": server.Address, "organization": "acme", "token": "a-token", "workspaces": testkit.Object{"name": "*"},
		}})
		testkit.Fails(t, err, nil, want)
	}
}

func TestWorkspaces(t *testing.T) {
	hcp := testkit.NewHCP(t)
	for _, name := range []string{"app-dev", "app-prod", "my-app-dev"} {
		hcp.Put(name, "{}")
	}
	tags := []any{"app"}

	for name, c := range map[string]struct {
		backend, projectVariable string
		workspaces               testkit.Object
		want                     []string
	}{
		"a prefix":          {"remote", "my", testkit.Object{"prefix": "app-"}, []string{"dev", "prod"}},
		"one name":          {"remote", "", testkit.Object{"name": "app-dev"}, []string{"default"}},
		"a name of nothing": {"cloud", "", testkit.Object{"name": "absent"}, nil},
		"tags":              {"cloud", "", testkit.Object{"tags": tags}, []string{"app-dev", "app-prod", "my-app-dev"}},
		"a project":         {"cloud", "app", testkit.Object{"tags": tags, "project": "my"}, []string{"my-app-dev"}},
		"its variable":      {"cloud", "app", nil, []string{"app-dev", "app-prod"}},
	} {
		t.Run(name, func(t *testing.T) {
			configured := source(hcp, testkit.HCPToken)
			configured.Backend, configured.Settings["workspaces"] = c.backend, c.workspaces
			configured.Env = map[string]string{"TF_CLOUD_PROJECT": c.projectVariable}

			names := testkit.Must(backends.Drivers{Driver(), CloudDriver()}.Workspaces(t.Context(), configured))
			testkit.Equal(t, names, c.want)
		})
	}

	t.Run("a mistyped name is offered the organization's", func(t *testing.T) {
		mistyped := source(hcp, testkit.HCPToken)
		mistyped.Settings["workspaces"] = testkit.Object{"name": "app-dve"}
		testkit.Refuses(t, Driver(), mistyped, backends.ErrNotFound, "workspaces that exist: app-dev, app-prod")
	})
}
