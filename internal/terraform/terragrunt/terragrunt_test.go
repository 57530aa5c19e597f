package terragrunt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/azurerm"
	"github.com/tfout/tfout/backends/gcs"
	httpbackend "github.com/tfout/tfout/backends/http"
	"github.com/tfout/tfout/backends/local"
	"github.com/tfout/tfout/backends/s3"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/internal/testkit"
)

var testQuery = workdir.Query{
	Drivers: backends.Drivers{s3.Driver(), gcs.Driver(), azurerm.Driver(), httpbackend.Driver(), local.Driver()},
	Env:     testkit.LayoutEnv,
}

func newRun() *Run {
	return &Run{
		AccountID: func(context.Context, environ.Env) (string, error) { return "123456789012", nil },
		Outputs: func(context.Context, string) (map[string]Output, error) {
			return map[string]Output{
				"bucket": {Value: []byte(`"from-dependency"`)},
				"secret": {Value: []byte(`"` + testkit.Canary + `"`), Sensitive: true},
			}, nil
		},
	}
}

func needsShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
}

func TestLayouts(t *testing.T) {
	testkit.EachLayout(t, func(t *testing.T, root string) {
		if filepath.Base(root) == "command" {
			needsShell(t)
		}
		testkit.Write(root+"/.git/HEAD", "")
		run := newRun()
		run.AllowCommands = true

		found, err := run.Find(t.Context(), testQuery, root+"/prod/db")
		if err != nil {
			t.Fatal(err)
		}
		testkit.Equal(t, testQuery.Describe(found)+"\n", string(testkit.Must(os.ReadFile(root+"/want"))))
	})
}

// unitWith writes a unit whose key is on line 3, with more code and then more files after it.
func unitWith(t *testing.T, key, more string) string {
	dir := t.TempDir()
	testkit.Unpack(dir, "-- terragrunt.hcl --\nremote_state {\n  backend = \"s3\"\n"+
		`  config = { bucket = "b", key = `+key+`, s3_bucket_tags = run_cmd("never"), dynamodb_table = absent() }`+
		"\n}\n"+more)
	return dir
}

func TestOnlyWhatIsNeededIsComputed(t *testing.T) {
	const needless = `
locals {
  other  = read_terragrunt_config("other.hcl")
  secret = sops_decrypt_file("secrets.yaml")
  broken = local.broken
  key    = "k"
}
dependency "absent" { config_path = "../absent" }
inputs = { a = dependency.absent.outputs.a, b = run_cmd("never") }
retryable_errors = []
generate "provider" {
  path     = "provider.tf"
  contents = dependency.absent.outputs.a
}
-- other.hcl --
locals {
  key     = "k"
  command = run_cmd("never")
  account = get_aws_account_id()
}`
	for _, key := range []string{
		"local.key", "local.other.locals.key", `"${read_terragrunt_config("other.hcl").locals.key}"`,
		"merge(local.other.locals, {}).key", `try(local.other.locals.absent, "k")`, `true ? "k" : local.secret`,
	} {
		t.Run(key, func(t *testing.T) {
			// Without AccountID and Outputs, a call of either would panic.
			run := &Run{AllowCommands: true}

			found, err := run.Find(t.Context(), testQuery, unitWith(t, key, needless))
			if err != nil {
				t.Fatal(err)
			}
			testkit.Equal(t, testQuery.Describe(found), "s3://b/k")
			testkit.Equal(t, len(run.commands), 0)
		})
	}
}

func TestWhatCannotBeComputed(t *testing.T) {
	chain := func(count int, step string) string {
		locals := "locals {\nl0 = \"x\"\n"
		for i := range count {
			locals += fmt.Sprintf("l%d = "+step+"\n", i+1, i)
		}
		return locals + fmt.Sprintf("last = local.l%d\n}", count)
	}
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	const dependency = "dependency \"d\" {\nconfig_path = \"../d\"\nmock_outputs = { absent = \"mock\" }\n}"

	for _, c := range []struct{ name, key, more, message string }{
		{"a command", `run_cmd("echo")`, "", "terragrunt.hcl:3: run_cmd(): it would run a program"},
		{"try does not hide a command", `try(run_cmd("echo"), "other")`, "", "--allow-commands"},
		{"an unknown function", `sops_decrypt_file("f")`, "", "terragrunt.hcl:3: sops_decrypt_file(): tfout does not"},
		{"can does not hide one", `can(uuid()) ? "a" : "b"`, "", "uuid()"},
		{"an unset variable", `get_env("UNSET")`, "", "terragrunt.hcl:3: get_env(): UNSET is not set"},
		{"a missing file", `read_terragrunt_config("absent.hcl").locals.a`, "", "absent.hcl does not exist"},
		{"a failed call quotes nothing", `tonumber("` + testkit.Canary + `")`, "", "terragrunt.hcl:3: tonumber()"},
		{"a mock output", "dependency.d.outputs.absent", dependency, "uses no mock"},
		{"a secret in the location", "dependency.d.outputs.secret", dependency, "sensitive output"},
		{"a cycle of locals", "local.a", "locals {\na = local.b\nb = local.a\n}", "depends on itself"},
		{
			"a cycle of files", "local.a",
			"locals { a = read_terragrunt_config(\"b.hcl\").locals.b }\n-- b.hcl --\n" +
				`locals { b = read_terragrunt_config("terragrunt.hcl").locals.a }`,
			"depends on itself",
		},
		{"a file that includes itself", `"k"`, `include { path = "terragrunt.hcl" }`, "an include of its own"},
		{"two remote_state blocks", `"k"`, `remote_state { backend = "gcs" }`, "backend is set twice"},
		{"a long chain", "local.last", chain(1000, "local.l%d"), "over 200 others"},
		{"doubling", "local.last", chain(60, `"${local.l%d}${local.l%[2]d}"`), "too large"},
		{"a product", "length(setproduct(range(999), range(999), range(999)))", "", "too large"},
		{"padding", `indent(1e12, "a\nb")`, "", "too large"},
		{"aliases", `length(yamldecode(file("y")))`, "-- y --\n" + bomb, "too large"},
		{"an alias of itself", `length(yamldecode("&a [*a]"))`, "", "yamldecode()"},
		{"a hook", `"k"`, "terraform {\nbefore_hook \"a\" { execute = [\"tofu\", \"workspace\", \"select\"] }\n}", "a hook"},
	} {
		t.Run(c.name, func(t *testing.T) {
			_, err := newRun().Find(t.Context(), testQuery, unitWith(t, c.key, c.more))

			testkit.Fails(t, err, nil, c.message)
			testkit.Equal(t, errors.Is(err, backends.ErrNotFound), false)
		})
	}

	t.Run("a backend in a module that is elsewhere", func(t *testing.T) {
		dir := t.TempDir()
		testkit.Write(dir+"/terragrunt.hcl", `terraform { source = "git::https://example.test/m.git" }`)

		_, err := newRun().Find(t.Context(), testQuery, dir)
		testkit.Fails(t, err, nil, "not on this disk", "terragrunt init")
	})
}

func TestWhatElseReachesTerraform(t *testing.T) {
	for _, c := range []struct{ name, archive, want string }{
		{"an input in the backend block", `inputs = { name = "from-input", other = run_cmd("never") }
-- main.tf --
variable "name" {}
terraform {
  backend "s3" {
    bucket = "b"
    key    = var.name
  }
}`, "s3://b/from-input"},
		{"extra arguments and a workspace", `terraform {
  extra_arguments "init" {
    commands  = ["init"]
    arguments = ["-backend-config=key=from-flag", "-backend-config", "bucket=b"]
    env_vars  = { TF_WORKSPACE = "blue", OTHER = run_cmd("never") }
  }
}
-- main.tf --
terraform {
  backend "s3" {}
}`, "s3://b/env:/blue/from-flag"},
		{"remote_state completes the module's block", `remote_state {
  backend = "s3"
  config  = { key = "k" }
}
-- main.tf --
terraform {
  backend "s3" { bucket = "from-block" }
}`, "s3://from-block/k"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			testkit.Unpack(dir, "-- terragrunt.hcl --\n"+c.archive)

			found, err := newRun().Find(t.Context(), testQuery, dir)
			testkit.Equal(t, []any{testQuery.Describe(found), err}, []any{c.want, nil})
		})
	}
}

func TestASharedFileIsReadOnce(t *testing.T) {
	dir, run := t.TempDir(), newRun()
	root := testkit.Write(dir+"/root.hcl",
		"remote_state {\nbackend = \"s3\"\nconfig = { bucket = \"b\", key = path_relative_to_include() }\n}")

	for _, name := range []string{"first", "second"} {
		testkit.Write(filepath.Join(dir, name, unitFile), `include { path = "../root.hcl" }`)
		found := testkit.Must(run.Find(t.Context(), testQuery, filepath.Join(dir, name)))

		testkit.Equal(t, testQuery.Describe(found), "s3://b/"+name)
		testkit.Write(root, "now broken {")
	}
}

func TestRole(t *testing.T) {
	const role = `iam_role = "arn:aws:iam::${get_aws_account_id() == "123456789012" ? 42 : 0}:role/unit"`

	t.Run("its account is the unit's", func(t *testing.T) {
		found := testkit.Must(newRun().Find(t.Context(), testQuery, unitWith(t, "get_aws_account_id()", role)))

		testkit.Equal(t, testQuery.Describe(found), "s3://b/42")
		testkit.Equal(t, found.Source.Settings["iam_role"].(testkit.Object)["role_arn"], "arn:aws:iam::42:role/unit")
	})
	t.Run("the backend's own profile beats it", func(t *testing.T) {
		found := testkit.Must(newRun().Find(t.Context(), testQuery, unitWith(t, `"k", profile = "p"`, role)))
		testkit.Equal(t, found.Source.Settings["iam_role"], nil)
	})
}

func TestLockSettingsAreComputedOnlyForTheLock(t *testing.T) {
	find := func(table string, query workdir.Query) workdir.Found {
		dir := t.TempDir()
		testkit.Write(dir+"/terragrunt.hcl", `remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { bucket = "b", key = "k", dynamodb_table = `+table+` }
}`)
		return testkit.Must(newRun().Find(t.Context(), query, dir))
	}
	withLock := testQuery
	withLock.WantsLock = true

	testkit.Equal(t, find(`upper("locks")`, withLock).Source.Settings["dynamodb_table"], "LOCKS")
	testkit.Check(find(`get_env("UNSET")`, testQuery).LockErr)
	testkit.Fails(t, find(`get_env("UNSET")`, withLock).LockErr, nil, "cannot compute dynamodb_table", "UNSET")
}

func FuzzUnit(f *testing.F) {
	for _, seed := range []string{
		`include "root" { path = find_in_parent_folders("root.hcl") }`,
		`locals { env = read_terragrunt_config("../root.hcl").locals }
remote_state {
  backend = "s3"
  config  = merge({ for k in ["bucket", "key"] : k => "${local.env.name}/%{if true}x%{endif}" }, { region = null })
}`,
		`dependency "net" { config_path = "../net" }
generate "backend" {
  path      = "backend.tf"
  if_exists = "overwrite"
  contents  = "terraform {\n backend \"gcs\" { bucket = \"${dependency.net.outputs.secret}\" }\n}"
}`,
		`include {
  path           = "../root.hcl"
  expose         = true
  merge_strategy = "deep"
}
iam_role = include.locals.name
inputs   = { a = jsondecode(format("[%d]", length(range(3)))) }`,
		`include { path = "../root.hcl" }
terraform {
  source = "file://..//unit?ref=v1"
  extra_arguments "backend" {
    commands  = ["init"]
    arguments = ["-backend-config=region=eu-west-1", "--backend-config", "key=a", "-var", "b=[1]"]
  }
}`,
	} {
		f.Add(seed)
	}

	root := f.TempDir()
	testkit.Write(root+"/root.hcl", `locals { name = "acme" }
remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { bucket = local.name, key = "${path_relative_to_include()}/terraform.tfstate" }
}`)

	f.Fuzz(func(t *testing.T, text string) {
		testkit.Write(root+"/unit/terragrunt.hcl", text)
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()

		found, err := newRun().Find(ctx, testQuery, root+"/unit")
		shown := fmt.Sprint(err)
		if err == nil {
			shown = testQuery.Describe(found)
		}
		if strings.Contains(shown, testkit.Canary) || strings.Contains(shown, "panic") && !strings.Contains(text, "panic") {
			t.Errorf("it shows: %s", shown)
		}
	})
}
