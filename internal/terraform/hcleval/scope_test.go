package hcleval

import (
	"errors"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfout/tfout/internal/testkit"
)

const partlyKnown = `
variable "unset" {}
variable "stage" { default = "prod" }
locals {
  site = {
    path   = "${var.stage}.tfstate"
    subnet = cidrsubnet("10.0.0.0/16", 8, 1)
  }
  merged = merge(local.site, { id = uuid() })
  loop   = { a = local.loop.b, b = local.loop.a, path = "prod.tfstate" }
}
`

func TestOnlyTheNeededPartOfALocalIsEvaluated(t *testing.T) {
	for _, path := range []string{
		"local.site.path", `local.site["path"]`, "local.merged.path", "local.loop.path",
		`true ? local.site.path : var.unset`, `[for name in [local.site.path] : name][0]`,
	} {
		t.Run(path, func(t *testing.T) {
			got, err := backendPath(t, map[string]string{"locals.tf": partlyKnown, "main.tf": withPath(path)})
			testkit.Equal(t, []any{got, err}, []any{"prod.tfstate", nil})
		})
	}

	t.Run("in JSON", func(t *testing.T) {
		got, err := backendPath(t, map[string]string{
			"locals.tf.json": `{"locals": {"site": {"path": "prod.tfstate", "id": "${uuid()}"}}}`,
			"main.tf":        withPath("local.site.path"),
		})
		testkit.Equal(t, []any{got, err}, []any{"prod.tfstate", nil})
	})
}

func TestWhatABackendBlockCannotUse(t *testing.T) {
	for path, message := range map[string]string{
		"local.site.subnet":                   "locals.tf:7: cidrsubnet(): tfout does not have this function",
		`try(local.site.subnet, "other")`:     "cidrsubnet()",
		`try(var.unset, "other")`:             "main.tf:3: var.unset has no value",
		`try(local.absent, "other")`:          "main.tf:3: local.absent is not declared",
		`try(aws_s3_bucket.a.id, "other")`:    "main.tf:3: only variables and locals",
		"local.loop.a":                        "locals.tf:10: this expression depends on itself",
		"join(var.stage, [\n\nvar.unset])":    "main.tf:5: var.unset has no value",
		`[for a in ["x"] : var.unset][0]`:     "var.unset has no value",
		`templatefile("unknown.tftpl", {})`:   "its value is not known",
		`lookup(local, "site", {path = "a"})`: "only variables and locals",
	} {
		t.Run(path, func(t *testing.T) {
			_, err := backendPath(t, map[string]string{
				"locals.tf": partlyKnown, "main.tf": withPath(path), "unknown.tftpl": "${uuid()}",
			})
			testkit.Fails(t, err, nil, message)
		})
	}

	t.Run("a password without its quotes", func(t *testing.T) {
		_, err := backendPath(t, map[string]string{"main.tf": withPath(testkit.Canary)})
		testkit.Fails(t, err, nil, "put text in double quotes")
	})
}

func TestEncryptionKeepsItsInputsOnceTheyAreSettled(t *testing.T) {
	const variables = "variable \"pass\" { default = \"the default\" }\nlocals { pass = var.pass }"
	failure := errors.New("the input cannot be computed")

	for name, code := range map[string]string{
		"main.tf": "terraform {\nencryption {\nkey_provider \"pbkdf2\" \"a\" { passphrase = local.pass }\n}\n}",
		"main.tf.json": `{"terraform": {"encryption": {"key_provider": {"pbkdf2": {"a":
			{"passphrase": "${local.pass}"}}}}}}`,
	} {
		passphrase := func(inputErr error) (any, error) {
			config, _ := Assemble(t.TempDir(), map[string]File{
				name: {Path: name, Source: []byte(code)}, "variables.tf": {Path: "variables.tf", Source: []byte(variables)},
			}, nil)
			config.Inputs = func(name string) (cty.Value, error) { return cty.StringVal("the input " + name), inputErr }
			testkit.Check(config.SettleInputs())

			later := testkit.Must(Parse([]byte("passphrase = var.pass"), "later"))
			settings, err := config.EvaluateAll(testkit.Must(FieldsOf(later)))
			testkit.Equal(t, config.Inputs == nil, true)
			return settings["passphrase"], err
		}

		t.Run(name, func(t *testing.T) {
			testkit.Equal(t, testkit.Must(passphrase(nil)), "the input pass")

			_, err := passphrase(failure)
			testkit.Fails(t, err, failure)
		})
	}
}

// FuzzInputs takes a variable's value from a flag and from a file. It may be a passphrase, so no error may quote it.
func FuzzInputs(f *testing.F) {
	for _, seed := range []string{
		`{a = ["b"]}`, `{"a": ["\u00e9", 1e3]}`, `[`, `{a = [for b in [1] : b]}`, "<<E\nb\nE\n",
	} {
		f.Add(seed)
	}

	dir := f.TempDir()
	testkit.Write(dir+"/main.tf", `variable "v" { type = map(list(string)) }`+"\n"+withPath("var.v.a[0]"))
	f.Fuzz(func(t *testing.T, text string) {
		const secret = "secret7f3a"
		text = strings.ReplaceAll(text, "b", secret)
		testkit.Write(dir+"/given.tfvars", "v = "+text)

		for _, flag := range []Flag{{"var", "v=" + text}, {"var-file", "given.tfvars"}} {
			module, _, err := Load(dir, nil)
			testkit.Check(err)
			module.Flags = []Flag{flag}

			_, err = module.Evaluate(testkit.Must(module.Backend()).Fields["path"])
			if err != nil && strings.Contains(err.Error(), secret) {
				t.Errorf("with -%s it shows: %v", flag.Name, err)
			}
		}
	})
}
