//go:build linux

package tests

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/testkit"
)

func TestListingTheWorkspacesThatOpenTofuMade(t *testing.T) {
	t.Parallel()
	// These write an empty default state on `init`.
	writesOnInit := map[string]bool{"azurerm": true, "gcs": true, "kubernetes": true}

	for _, backend := range []string{"local", "s3", "azurerm", "gcs", "pg", "consul", "kubernetes"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			b, s := newBox(t).withTerraform(), stores[backend](t)
			s.put("app2", stateOf(nil))
			settings := s.at("app")
			if backend == "azurerm" {
				b = b.inCustomCloud(settings)
			}
			workspaces := func() []string {
				source := backends.Source{Backend: backend, Settings: s.at("app"), Workspace: "absent"}
				return must(all.Drivers().Workspaces(t.Context(), source))
			}

			b.write("main.tf", fmt.Sprintf(pausingStack, backend))
			b.write("prod.tfbackend", tfbackend(settings))
			b.sh("tofu init -backend-config=prod.tfbackend; tofu workspace new blue; tofu apply -auto-approve").ok()
			if !writesOnInit[backend] {
				equal(t, workspaces(), []string{"blue"})
			}

			b.sh("tofu workspace select default; tofu apply -auto-approve").ok()
			equal(t, workspaces(), []string{"blue", "default"})
		})
	}

	t.Run("http", func(t *testing.T) {
		_, err := all.Drivers().Workspaces(t.Context(), backends.Source{Backend: "http", Settings: httpStore(t).at("app")})
		testkit.Fails(t, err, backends.ErrNoWorkspaces, "the http backend")
	})
}
