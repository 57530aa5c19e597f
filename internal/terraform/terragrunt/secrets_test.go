package terragrunt

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/internal/testkit"
)

// withDependency gives a unit the dependency of findWithSecrets, and short names for its outputs.
const withDependency = `
dependency "d" { config_path = "../d" }
locals {
  outputs = dependency.d.outputs
  secret  = dependency.d.outputs.secret
  login   = dependency.d.outputs.login
  plain   = dependency.d.outputs.plain
}
`

func findWithSecrets(t *testing.T, dir string) (workdir.Found, error) {
	run := &Run{AllowCommands: true}
	run.Outputs = func(context.Context, string) (map[string]Output, error) {
		return map[string]Output{
			"plain":  {Value: []byte(`"Plain"`)},
			"secret": {Value: []byte(`"` + testkit.Canary + `"`), Sensitive: true},
			"login":  {Value: fmt.Appendf(nil, `{%q: %[1]q, "env": "k"}`, testkit.Canary), Sensitive: true},
		}, nil
	}
	return run.Find(t.Context(), testQuery, dir)
}

func unitOf(t *testing.T, archive string) string {
	dir := t.TempDir()
	testkit.Unpack(dir, "-- terragrunt.hcl --\n"+withDependency+archive)
	return dir
}

// failsQuietly also looks for the canary's middle, which survives a change of case or of its dashes.
func failsQuietly(t *testing.T, err error, wanted ...string) {
	t.Helper()
	testkit.Fails(t, err, nil, wanted...)

	middle := strings.Split(testkit.Canary, "-")[1]
	if shown := err.Error() + fault.HintOf(err, fault.AsFlag); strings.Contains(strings.ToLower(shown), middle) {
		t.Errorf("the secret is in: %s", shown)
	}
}

func TestAKeyComputedFromASecretIsRefused(t *testing.T) {
	const files = "-- name.tftpl --\n${name}\n-- other.hcl --\n" + withDependency
	for _, key := range []string{
		"local.secret", `"app/${local.secret}"`, "lower(local.secret)", "upper(local.secret)",
		`replace(local.secret, "-", "_")`, `urlencode("a ${local.secret}")`, "base64encode(local.secret)",
		"substr(local.secret, 1, 12)", `format("%s", local.secret)`, `join("/", split("-", local.secret))`,
		`jsondecode(jsonencode([local.secret]))[0]`, "sensitive(local.secret)", `try(local.secret, "k")`,
		`coalesce("", local.secret)`, `lookup(local.outputs, "secret")`, `lookup(local.login, "env")`,
		`lookup({}, "absent", local.secret)`, "keys(local.login)[0]", "merge(local.login, {}).env",
		"[for name, _ in local.login : name][0]", `"%{for value in local.login}${value}%{endfor}"`,
		`get_env("UNSET", local.secret)`, "mark_as_read(local.secret)",
		`templatefile("name.tftpl", { name = local.secret })`, `read_terragrunt_config("other.hcl").locals.secret`,
	} {
		t.Run(key, func(t *testing.T) {
			_, err := findWithSecrets(t, unitWith(t, key, withDependency+files))
			failsQuietly(t, err, "chooses the state is computed from a dependency's sensitive output", "nonsensitive(sensitive(")
		})
	}
}

func TestAFunctionsErrorQuotesNoSecret(t *testing.T) {
	const withheld = "the cause is not shown"
	for key, message := range map[string]string{
		"get_env(local.secret)":                                     "get_env(): it failed, and " + withheld,
		"get_env(upper(local.secret))":                              withheld,
		"file(local.secret)":                                        "file(): it failed",
		"templatefile(local.secret, {})":                            "templatefile(): it failed",
		`templatefile("read.tftpl", { path = local.secret })`:       withheld,
		"find_in_parent_folders(local.secret)":                      withheld,
		"read_terragrunt_config(local.secret).locals.a":             withheld,
		"read_tfvars_file(local.secret)":                            withheld,
		"run_cmd(local.secret)":                                     withheld,
		"[for name, _ in local.login : get_env(name)][0]":           withheld,
		`[for part in split("-", local.secret) : get_env(part)][0]`: withheld,
		`[for v in local.login : v if get_env(v) == ""][0]`:         withheld,
		`{ for v in local.login : get_env(v) => v }.a`:              withheld,
		"tonumber(local.secret)":                                    "tonumber(): invalid function argument",
		`regex("^$", local.secret)`:                                 "regex(): error in function call",
		"{ a = 1 }[local.secret]":                                   "invalid index",
		"sops_decrypt_file(local.secret)":                           "tfout does not have this function",
	} {
		t.Run(key, func(t *testing.T) {
			_, err := findWithSecrets(t, unitWith(t, key, withDependency+"-- read.tftpl --\n${file(path)}"))
			failsQuietly(t, err, message)
		})
	}

	t.Run("the way to allow a command still shows", func(t *testing.T) {
		_, err := newRun().Find(t.Context(), testQuery, unitWith(t, `run_cmd("echo", local.secret)`, withDependency))
		failsQuietly(t, err, "--allow-commands")
	})
}

func TestOrdinaryValuesBesideASecretStillShow(t *testing.T) {
	for key, want := range map[string]string{
		"lower(local.plain)":                                  "plain",
		`lookup(local.outputs, "plain", "other")`:             "Plain",
		`merge(local.outputs, {}).plain`:                      "Plain",
		`[for v in [local.plain, local.secret] : v][0]`:       "Plain",
		`nonsensitive(sensitive(local.login.env))`:            "k",
		`"k", secret_key = local.login.env, access_key = "a"`: "k",
	} {
		t.Run(key, func(t *testing.T) {
			found, err := findWithSecrets(t, unitWith(t, key, withDependency))
			testkit.Equal(t, []any{testQuery.Describe(found), fmt.Sprint(err)}, []any{"s3://b/" + want, "<nil>"})
		})
	}

	for key, message := range map[string]string{
		`"${local.secret}/${get_env(local.plain)}"`:              "Plain is not set",
		"[for name in [local.plain] : get_env(name)][0]":         "Plain is not set",
		"templatefile(local.plain, {})":                          "Plain: no such file",
		`get_env("UNSET"), secret_key = local.secret`:            "UNSET is not set",
		`"k", secret_key = local.secret, use_path_style = "yes"`: `"use_path_style" must be of type bool`,
	} {
		t.Run(key, func(t *testing.T) {
			_, err := findWithSecrets(t, unitWith(t, key, withDependency))
			failsQuietly(t, err, message)
		})
	}
}

// secretRoutes are the ways for a setting to reach a backend. Each gives the setting NAME the secret, and the http
// backend its address unless that is NAME.
var secretRoutes = map[string]string{
	"remote_state": `remote_state {
  backend = "http"
  config  = merge({ address = "https://example.test/a" }, { NAME = local.secret })
}`,
	"an input": `inputs = { login = { word = local.secret } }
-- main.tf --
variable "login" { type = object({ word = string, user = optional(string, "lab") }) }
terraform {
  backend "http" {
    NAME = lower(var.login.word)
    ADDRESS
  }
}`,
	"an input that is merged": `inputs = { words = [local.secret] }
include {
  path           = "root.hcl"
  merge_strategy = "deep"
}
-- root.hcl --
inputs = { words = ["first"] }
-- main.tf --
variable "words" {}
terraform {
  backend "http" {
    NAME = var.words[1]
    ADDRESS
  }
}`,
	"extra arguments": `terraform {
  extra_arguments "init" {
    commands  = ["init"]
    arguments = ["-backend-config", "NAME=${local.secret}"]
  }
}
-- main.tf --
terraform {
  backend "http" { address = "https://example.test/a" }
}`,
	"extra arguments that are secret as a whole": `terraform {
  extra_arguments "init" {
    commands  = ["init"]
    arguments = split(" ", "-backend-config NAME=${local.secret}")
  }
}
-- main.tf --
terraform {
  backend "http" { address = "https://example.test/a" }
}`,
	"an input in a settings file": `inputs = { word = local.secret }
terraform {
  extra_arguments "init" {
    commands  = ["init"]
    arguments = ["-backend-config=prod.tfbackend"]
  }
}
-- prod.tfbackend --
NAME = var.word
-- main.tf --
variable "word" {}
terraform {
  backend "http" { address = "https://example.test/a" }
}`,
	"generated code": generated(`terraform {
  backend "http" {
    ADDRESS
    NAME = "${local.secret}"
  }
}`),
	"a generated local": generated(`locals {
  word = "${local.secret}"
}
terraform {
  backend "http" {
    ADDRESS
    NAME = local.word
  }
}`),
	"a generated default": generated(`variable "word" { default = "${local.secret}" }
terraform {
  backend "http" {
    ADDRESS
    NAME = var.word
  }
}`),
}

func generated(contents string) string {
	return "generate \"backend\" {\npath = \"backend.tf\"\ncontents = <<-EOT\n" + contents + "\nEOT\n}"
}

func TestTheMarkReachesTheBackendByEveryRoute(t *testing.T) {
	for name, code := range secretRoutes {
		t.Run(name+" as the address", func(t *testing.T) {
			_, err := findWithSecrets(t, unitOf(t, strings.NewReplacer("NAME", "address", "ADDRESS", "").Replace(code)))
			failsQuietly(t, err, "chooses the state is computed from")
		})

		t.Run(name+" as the user", func(t *testing.T) {
			filled := strings.NewReplacer("NAME", "username", "ADDRESS", `address = "https://example.test/a"`).Replace(code)
			found := testkit.Must(findWithSecrets(t, unitOf(t, filled)))

			testkit.Equal(t, testQuery.Describe(found), "https://example.test/a")
			testkit.Equal(t, found.Source.Settings["username"], testkit.Canary)
			testkit.Equal(t, found.Source.Secret, []string{"username"})
		})
	}
}

func TestOtherPlacesThatAreShownTakeNoSecret(t *testing.T) {
	const s3 = "remote_state {\nbackend = \"s3\"\nconfig = { bucket = \"b\", key = \"k\" }\n}\n"
	const refused = "is computed from a dependency's sensitive output"
	arguments := func(body string) string { return s3 + argumentsFor("init", body) }

	for name, c := range map[string]struct{ code, message string }{
		"the backend's type":  {`remote_state { backend = local.secret }`, refused},
		"the whole block":     {`remote_state = merge(local.login, { backend = "s3" })`, refused},
		"the settings' names": {"remote_state {\nbackend = \"s3\"\nconfig = local.login\n}", refused},
		"the server":          {strings.Replace(s3, "bucket", "endpoints = { s3 = local.secret }, bucket", 1), refused},
		"the role":            {s3 + "iam_role = local.secret", refused},
		"the workspace":       {arguments("env_vars = { TF_WORKSPACE = local.secret }"), refused},
		"a server's variable": {arguments("env_vars = { AWS_ENDPOINT_URL_S3 = local.secret }"), refused},
		"a settings file":     {arguments(`arguments = ["-backend-config=${local.secret}"]`), refused},
		"a generated type":    {generated("terraform {\nbackend \"${local.secret}\" {}\n}"), refused},
		"generated code that fails": {
			generated("terraform {\nbackend \"local\" {\npath = var.${local.secret}\n}\n}"), "the cause is not shown",
		},
		"code from a template": {
			"generate \"backend\" {\npath = \"backend.tf\"\ncontents = templatefile(\"t\", { path = local.secret })\n}\n" +
				"-- t --\nterraform {\nbackend \"local\" {\npath = \"${path}\"\n}\n}",
			refused,
		},
		"another dependency's path": {
			`dependency "e" { config_path = local.secret }` + "\n" + strings.Replace(s3, `"k"`, "dependency.e.outputs.plain", 1),
			refused,
		},
		"the hint for another store": {
			"remote_state {\nbackend = \"oss\"\nconfig = { bucket = local.plain, key = local.secret }\n}",
			"s3://Plain/env:/(sensitive)",
		},
		"that hint from a block": {
			generated("terraform {\nbackend \"cos\" {\nbucket = \"b\"\nkey = \"${local.secret}\"\n}\n}"), "s3://b/(sensitive)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := findWithSecrets(t, unitOf(t, c.code))
			failsQuietly(t, err, c.message)
		})
	}
}

func TestInitsRecordDoesNotRevealASecret(t *testing.T) {
	const dependency = `dependency "d" { config_path = "../d" }` + "\n"
	const secret = "dependency.d.outputs.secret"
	const other = "-- app/other.hcl --\n" + dependency + "inputs = { key = " + secret + " }\n"

	for name, archive := range map[string]string{
		"in the location":           remoteStateWith(secret, "") + dependency,
		"behind another failure":    remoteStateWith(secret+`, endpoint = get_env("UNSET")`, "") + dependency,
		"from a state that is gone": remoteStateWith("dependency.d.outputs.absent", "") + dependency,
		"from another file":         remoteStateWith(`read_terragrunt_config("other.hcl").inputs.key`, "") + other,
		"from a file not reached":   remoteStateWith("read_terragrunt_config(absent()).inputs.key", "") + other,
		"from a file not included":  `include { path = get_env("UNSET") }` + "\n",
		"through an input": dependency + "inputs = { key = " + secret + " }\n-- app/main.tf --\nvariable \"key\" {}\n" +
			backendWith("var.key"),
	} {
		t.Run(name, func(t *testing.T) {
			root := repository(t, archive)
			workingDir := initialise(t, root+"/app", `"key": "`+testkit.Canary+`"`)
			if _, code, hasCode := strings.Cut(archive, "-- app/main.tf --"); hasCode {
				testkit.Write(workingDir+"/main.tf", code)
			}

			_, err := findWithSecrets(t, root+"/app")
			failsQuietly(t, err, "cannot compute")
		})
	}

	t.Run("in another setting", func(t *testing.T) {
		dir := unitWith(t, `"k", profile = local.secret`, withDependency)
		initialise(t, dir, `"key": "k", "profile": "`+testkit.Canary+`"`)

		testkit.Equal(t, testkit.Must(findWithSecrets(t, dir)).Source.Secret, []string{"profile"})
	})
}

func TestASecretInEnvVarsStaysOne(t *testing.T) {
	dir := unitOf(t, `remote_state { backend = "http" }`+"\n"+
		argumentsFor("init", `env_vars = { TF_HTTP_ADDRESS = "https://example.test/a", TF_HTTP_USERNAME = local.secret }`))

	testkit.Equal(t, testkit.Must(findWithSecrets(t, dir)).Source.Secret, []string{"username"})
}
