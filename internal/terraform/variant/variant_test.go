package variant

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/terraform/workdir"
)

func TestFindsTheFilesThatADirectoryIsInitialisedWith(t *testing.T) {
	block := func(backend, body string) string {
		return fmt.Sprintf("terraform {\n backend %q {\n%s\n }\n}\n", backend, body)
	}
	whole := func(key string) string { return fmt.Sprintf("bucket = \"b\"\nkey = %q\n", key) }
	partial := block("s3", "")

	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"the block alone": {map[string]string{"app/main.tf": block("s3", whole("k"))}, "="},
		"nothing":         {map[string]string{"app/main.tf": partial}, ""},
		"by ending": {
			map[string]string{"app/main.tf": partial, "app/dev.config": whole("1"), "app/config/prod.conf": whole("2")},
			"prod=app/config/prod.conf dev=app/dev.config",
		},
		"JSON": {
			map[string]string{"app/main.tf": partial, "app/backend/qa.json": `{"bucket": "b", "key": "k"}`},
			"qa=app/backend/qa.json",
		},
		"a name that they share": {
			map[string]string{"app/main.tf": partial, "app/acme-eu.hcl": whole("1"), "app/acme-us.hcl": whole("2")},
			"eu=app/acme-eu.hcl us=app/acme-us.hcl",
		},
		"saved on Windows": {
			map[string]string{"app/main.tf": partial, "app/qa.hcl": "\ufeffbucket = \"b\"\r\nkey = \"k\"\r\n"},
			"qa=app/qa.hcl",
		},
		"other settings, samples and hidden files": {
			map[string]string{
				"app/main.tf": partial, "app/a.hcl": whole("1") + "size = 2", "app/example.hcl": whole("2"),
				"app/.old/b.hcl": whole("3"), "app/c.hcl": "not HCL {", "app/d.auto.tfvars": whole("4"),
			},
			"",
		},
		"variables that are named like settings": {
			map[string]string{
				"app/main.tf": block("s3", whole("k")) + `variable "bucket" {}`, "app/prod.tfvars": `bucket = "assets"`,
			},
			"=",
		},
		"only credentials": {
			map[string]string{"app/main.tf": block("s3", whole("k")), "app/secret.tfbackend": `profile = "ops"`}, "=",
		},
		"the block's defaults": {
			map[string]string{"app/main.tf": block("gcs", `bucket = "b"`), "app/dev.hcl": `prefix = "d"`},
			"dev=app/dev.hcl",
		},
		"a base and a key for each": {
			map[string]string{
				"app/main.tf": partial, "app/base.hcl": `bucket = "b"`, "app/dev.hcl": `key = "1"`, "app/prod.hcl": `key = "2"`,
			},
			"dev=app/base.hcl+app/dev.hcl prod=app/base.hcl+app/prod.hcl",
		},
		"a base that names a state by default": {
			map[string]string{"app/main.tf": block("gcs", ""), "app/base.hcl": `bucket = "b"`, "app/dev.hcl": `prefix = "d"`},
			"dev=app/base.hcl+app/dev.hcl",
		},
		"shared, with a key in the block": {
			map[string]string{"app/main.tf": block("s3", `key = "k"`), "dev.hcl": `bucket = "1"`, "prod.hcl": `bucket = "2"`},
			"dev=dev.hcl prod=prod.hcl",
		},
		"shared, and named for each stack": {
			map[string]string{
				"app/main.tf": partial, "net/main.tf": partial,
				"backends/app-dev.hcl": whole("1"), "backends/app-prod.hcl": whole("2"), "backends/net-prod.hcl": whole("3"),
			},
			"dev=backends/app-dev.hcl prod=backends/app-prod.hcl",
		},
		"only another stack's": {
			map[string]string{
				"app/main.tf": partial, "net/main.tf": partial, "net/prod.hcl": whole("1"), "backends/net-dev.hcl": whole("2"),
			},
			"",
		},
		"one environment's bucket and another's key": {
			map[string]string{"app/main.tf": partial, "app/dev.hcl": `key = "k"`, "prod.hcl": `bucket = "b"`}, "",
		},
		"variables": {
			map[string]string{
				"app/main.tf":    block("s3", "bucket = \"b\"\nkey = var.stage") + "variable \"stage\" {}\nvariable \"size\" {}",
				"app/dev.tfvars": `stage = "d"`, "app/prod.tfvars": `stage = "p"`, "app/large.tfvars": `size = 2`,
			},
			"dev=app/dev.tfvars prod=app/prod.tfvars",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for path, text := range test.files {
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
					t.Fatal(err)
				}
			}

			var got []string
			query := workdir.Query{Drivers: all.Drivers(), Env: environ.Env{}}
			for _, found := range NewFinder(query, ".", []string{"app", "net"}).Find("app") {
				got = append(got, found.Label+"="+filepath.ToSlash(strings.Join(found.SettingsFiles, "+")+found.VariableFile))
			}
			if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
