package workdir

import (
	"path/filepath"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
)

func TestRealPointersAreUnderstood(t *testing.T) {
	for name, want := range map[string]string{
		"terraform-dot-terraform-s3":         "s3://tfstate/env:/app-dev/terraform/app.tfstate",
		"tofu-dot-terraform-s3":              "s3://tfstate/env:/app-dev/tofu/app.tfstate",
		"terraform-dot-terraform-azurerm":    "azurerm://labacct/tfstate/terraform.tfstateenv:app-dev",
		"tofu-dot-terraform-azurerm":         "azurerm://labacct/tfstate/tofu.tfstateenv:app-dev",
		"terraform-dot-terraform-remote":     "remote://127.0.0.1:19120/org/app-dev",
		"terraform-dot-terraform-cloud":      "remote://127.0.0.1:19120/org/app-dev",
		"terraform-dot-terraform-cloud-tags": "remote://127.0.0.1:19120/org/app-dev",
	} {
		recorded, err := readPointer(filepath.Join("../../../testdata/states", name+".json"))
		if err != nil {
			t.Fatal(err)
		}

		source := backends.Source{Backend: recorded.Type, Settings: recorded.Config, Workspace: "app-dev"}
		if got, err := all.Drivers().Locate(source); got != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}

		// A setting that is not declared would be refused as soon as someone gave it a value.
		driver, _ := all.Drivers().Find(recorded.Type)
		for _, setting := range driver.Settings {
			delete(recorded.Config, setting.Name)
		}

		if len(recorded.Config) > 0 {
			t.Errorf("%s has undeclared settings: %v", name, recorded.Config)
		}
	}
}
