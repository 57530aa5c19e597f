//go:build linux

package tests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// withTerraform puts terraform, tofu and terragrunt on PATH.
func (b *box) withTerraform() *box { return b.onPath(filepath.Dir(tool(b.t, "terraform/bin/tofu"))) }

func tfbackend(settings object) string {
	var text strings.Builder
	for _, name := range keysOf(settings) {
		fmt.Fprintf(&text, "%s = %s\n", name, encode(settings[name]))
	}
	return text.String()
}

const differentialOutputs = `
output "stage" { value = terraform.workspace }
output "number" { value = 9007199254740993 / 10 }
output "nested" { value = { list = tolist(["a", "b"]), set = toset([2, 1]), text = "é\n$${x}" } }
output "padding" { value = file("padding") }
output "secret" {
  value     = "s3cr3t"
  sensitive = true
}
`

// TestDirectoryGivesWhatTheToolPrints has each tool write two workspaces, and reads them from the directory alone.
func TestDirectoryGivesWhatTheToolPrints(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		tool, backend string
		padding       int
		extra         object
		// split is in the store's snapshot only if the state is in several pieces.
		split string
	}{
		{tool: "terraform", backend: "local"}, {tool: "tofu", backend: "local"},
		{tool: "terraform", backend: "s3"}, {tool: "tofu", backend: "s3", extra: object{"workspace_key_prefix": ""}},
		{tool: "terraform", backend: "azurerm"}, {tool: "tofu", backend: "azurerm"},
		{tool: "tofu", backend: "gcs"}, {tool: "tofu", backend: "http"},
		{tool: "tofu", backend: "pg", extra: object{"table_name": "My Table"}},
		{tool: "tofu", backend: "consul", padding: 700_000, split: "/tfstate."},
		{tool: "tofu", backend: "consul", padding: 700_000, extra: object{"gzip": true}, split: "/tfstate."},
		{tool: "tofu", backend: "kubernetes"},
		{tool: "terraform", backend: "kubernetes", padding: 1_300_000, split: "-part-1"},
	} {
		t.Run(c.tool+" "+c.backend, func(t *testing.T) {
			t.Parallel()
			s, b := stores[c.backend](t), newBox(t).withTerraform().in("stack")
			settings := s.at("app")
			for name, value := range c.extra {
				settings[name] = value
			}
			if c.backend == "azurerm" {
				b = b.inCustomCloud(settings)
			}
			b.write("main.tf", fmt.Sprintf("terraform {\n  backend %q {}\n}\n%s", c.backend, differentialOutputs))
			b.write("padding", noise(c.padding))
			b.write("prod.tfbackend", tfbackend(settings))
			b.sh("mkdir ../clone; cp main.tf prod.tfbackend ../clone; " + c.tool + " init -backend-config=prod.tfbackend").ok()
			workspaces := []string{"default", "blue"}
			if c.backend == "http" {
				workspaces = workspaces[:1]
			}
			printed := map[string]object{}
			for _, workspace := range workspaces {
				if workspace != "default" {
					b.sh(c.tool + " workspace new " + workspace).ok()
				}
				printed[workspace] = valuesOf(b.sh(c.tool + " apply -auto-approve >/dev/null; " + c.tool + " output -json").
					ok().stdout)
				equal(t, printed[workspace]["stage"], workspace)
			}
			before := s.snapshot() + treeSnapshot(b.path(".."))
			if !strings.Contains(before, c.split) {
				t.Errorf("the state was not split")
			}

			equal(t, b.values(), printed[workspaces[len(workspaces)-1]])
			equal(t, b.values(".terraform/terraform.tfstate"), printed[workspaces[len(workspaces)-1]])
			for workspace, want := range printed {
				equal(t, b.values("--workspace", workspace), want)
				equal(t, b.with("TF_WORKSPACE="+workspace).values("../clone", "--backend-config", "prod.tfbackend"), want)
			}
			if c.backend == "http" {
				b.tfout("vars", "--workspace", "bleu").fails(2, "has no workspaces")
			} else {
				b.tfout("vars", "--workspace", "bleu").fails(3, `workspace "bleu"`, "workspaces that exist: blue, default")
			}
			if s.snapshot()+treeSnapshot(b.path("..")) != before {
				t.Error("reading changed the store or the directory")
			}
		})
	}
}

// TestStalePointers compares tfout's verdict on an edited block with the tool's own.
func TestStalePointers(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"terraform", "tofu"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, b := s3Store(t), newBox(t).withTerraform()
			s.put("from-init", stateOf(object{}))
			block := func(edits object) {
				settings := s.at("from-block")
				settings["workspace_key_prefix"], settings["max_retries"], settings["shared_config_files"] = "stages", 2,
					[]string{"b", "a"}
				delete(settings, "bucket")
				for key, value := range edits {
					settings[key] = value
					if value == nil {
						delete(settings, key)
					}
				}
				b.write("main.tf", "terraform {\nbackend \"s3\" {\n"+tfbackend(settings)+"}\n}\noutput \"a\" { value = 1 }")
			}
			block(nil)
			b.write("a", "")
			b.write("b", "")
			b.sh(name + " init -backend-config=key=from-init -backend-config=bucket=" + s.name + "; " + name +
				" apply -auto-approve").ok()
			// The pointer's key differs from the block's, and is right.
			b.tfout("list").ok().has("/from-init\n")
			for setting, value := range (object{"key": "edited", "workspace_key_prefix": nil, "profile": "added"}) {
				block(object{setting: value})
				b.sh(name + " output").has("initialization required")
				b.tfout("list").fails(1, "is out of date")
			}

			block(object{"key": "from-init"})
			b.sh(name + " init -reconfigure -backend-config=bucket=" + s.name).ok()
			block(object{"key": "from-init", "workspace_key_prefix": nil})
			b.tfout("list").fails(1, "is out of date: workspace_key_prefix changed at main.tf:2")
		})
	}
}

func TestOpenTofuVariablesInTheBlock(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerraform()
	b.write("main.tofu", `
variable "stage" { default = "default-value" }
variable "place" { type = object({ dir = optional(string, "States") }) }
locals {
  file   = format("%s.tfstate", replace(var.stage, "/-+/", "_"))
  unused = terraform_data.later.id
}
resource "terraform_data" "later" {}
terraform {
  backend "local" { path = "${lower(var.place.dir)}/${coalesce("", local.file)}" }
}
output "stage" { value = var.stage }`)

	b = b.with("TF_VAR_place={}")
	agree := func(b *box, stage string) {
		t.Helper()
		b.sh("tofu init -reconfigure; tofu apply -auto-approve").ok()
		b.tfout("get", "stage").prints(stage)
		b.with("TF_DATA_DIR=elsewhere").tfout("list").ok().has("states/" + strings.ReplaceAll(stage, "-", "_") + ".tfstate")
	}

	agree(b, "default-value")
	b = b.with("TF_VAR_stage=from-env")
	b.tfout("get", "stage").fails(1, "is out of date: path changed")
	agree(b, "from-env")
	b.write("terraform.tfvars", `stage = "from-tfvars"`)
	agree(b, "from-tfvars")
	b.write("z.auto.tfvars.json", `{"stage": "from-auto"}`)
	agree(b, "from-auto")
}

func TestEncryptionAsOpenTofuWritesIt(t *testing.T) {
	t.Parallel()
	const rest = "method \"aes_gcm\" \"m\" { keys = key_provider.%s.main }\nstate { method = method.aes_gcm.m }\n"
	t.Run("aws_kms", func(t *testing.T) {
		t.Parallel()
		endpoint := "http://" + moto(t)
		created := call("POST", endpoint, "{}", "X-Amz-Target", "TrentService.CreateKey", "Content-Type",
			"application/x-amz-json-1.1",
			"Authorization",
			"AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/kms/aws4_request, SignedHeaders=host, Signature=0")
		b := newBox(t).withTerraform().
			with("AWS_ENDPOINT_URL="+endpoint, "AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test")
		b.write("main.tf", fmt.Sprintf(
			"terraform {\nencryption {\nkey_provider \"aws_kms\" \"main\" {\nkms_key_id = %q\nregion = \"us-east-1\"\n"+
				"key_spec = \"AES_256\"\nskip_credentials_validation = true\nskip_requesting_account_id = true\n}\n"+rest+
				"}\n}\noutput \"a\" { value = \"hidden text\" }",
			decodeObject(created)["KeyMetadata"].(object)["KeyId"], "aws_kms"))
		b.sh("tofu init; tofu apply -auto-approve; grep encrypted_data terraform.tfstate").ok()
		front := serve(t, "http", forwardTo(endpoint))
		equal(t, b.with("AWS_ENDPOINT_URL="+front.URL).values("one=.", "two=."),
			object{"one": object{"a": "hidden text"}, "two": object{"a": "hidden text"}})
		equal(t, len(front.Seen("")), 1)
		secure := serve(t, "https", forwardTo(endpoint))
		b.with("AWS_ENDPOINT_URL", "HTTPS_PROXY="+tunnel(t, func(string) string { return secure.Address }).URL).
			tfout("get", "a").prints("hidden text")
		equal(t, secure.Last("").Host, "kms.us-east-1.amazonaws.com")
		b.with("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY").tfout("vars").fails(4, "no AWS credentials", "tofu state pull")
	})

	t.Run("block and variable merge", func(t *testing.T) {
		t.Parallel()
		b := newBox(t).withTerraform().with("TF_VAR_pass=a long enough passphrase")
		b.write("main.tf", "variable \"pass\" {}\nterraform {\nencryption {\nkey_provider \"pbkdf2\" \"main\" {\n"+
			"passphrase = var.pass\niterations = 200000\n}\n"+
			fmt.Sprintf(rest, "pbkdf2")+"}\n}\noutput \"a\" { value = \"b\" }")
		b.sh("tofu init; tofu apply -auto-approve").ok()
		equal(t, b.values(), object{"a": "b"})
		b.sh("tofu state pull | tfout get a -").prints("b")
		wrong := b.with("TF_VAR_pass=" + canary)
		wrong.tfout("vars").fails(1, "wrong passphrase", "tofu state pull | tfout vars -")
		equal(t, wrong.with(`TF_ENCRYPTION=key_provider "pbkdf2" "main" { passphrase = "a long enough passphrase" }`).
			values(), object{"a": "b"})
		b.sh("tofu state pull > plain; mv plain terraform.tfstate; ! tofu output 2>/dev/null >&2; tfout vars").
			fails(1, "not encrypted")
	})
}

// generatedValue nests the awkward strings, and numbers that no float holds.
func generatedValue(depth int, texts []any) *rapid.Generator[any] {
	number := rapid.Map(rapid.StringMatching(`-?(0|[1-9][0-9]{0,40})(\.[0-9]{0,30}[1-9])?`), func(digits string) any {
		return json.Number(digits)
	})
	choices := []*rapid.Generator[any]{rapid.SampledFrom(texts), number, rapid.Bool().AsAny()}
	if depth > 0 {
		inner := rapid.OneOf(generatedValue(depth-1, texts), rapid.Just[any](nil))
		key := rapid.Map(rapid.SampledFrom(texts), func(text any) string { return text.(string) })
		choices = append(choices, rapid.SliceOfN(inner, 0, 4).AsAny(), rapid.MapOfN(key, inner, 0, 4).AsAny())
	}
	return rapid.OneOf(choices...)
}

// TestGeneratedValuesAgreeWithOpenTofu also feeds them to a second stack, which must print the same.
func TestGeneratedValuesAgreeWithOpenTofu(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerraform()
	var texts []any
	awkward := awkwardStrings(100)
	for _, name := range keysOf(awkward) {
		texts = append(texts, awkward[name])
	}

	values, first, second := object{}, "locals { all = jsondecode(file(\"values.json\")) }\n", ""
	for seed := range 300 {
		name := fmt.Sprintf("v%d", seed)
		values[name] = generatedValue(3, texts).Example(seed)
		first += fmt.Sprintf("output %q { value = local.all.%[1]s }\n", name)
		kind := cmp.Or(map[string]string{"string": "string", "json.Number": "number",
			"bool": "bool"}[fmt.Sprintf("%T", values[name])], "any")
		second += fmt.Sprintf("variable %q { type = %s }\noutput %[1]q { value = var.%[1]s }\n", name, kind)
	}

	b.write("first/values.json", encode(values))
	b.write("first/main.tf", first)
	b.write("second/main.tf", second)
	want := valuesOf(b.in("first").sh("tofu apply -auto-approve >/dev/null; tofu show -json > ../show.json; " +
		"tofu output -json | tee ../output.json").ok().stdout)
	equal(t, len(want), 300)
	for _, source := range []string{"first", "show.json", "output.json"} {
		equal(t, b.values(source), want)
	}

	for _, name := range []string{"tofu", "terraform"} {
		check(os.RemoveAll(b.path("second/terraform.tfstate")))
		got := valuesOf(b.in("second").sh("tfout exec --prefix TF_VAR_ ../first -- " + name +
			" apply -auto-approve >/dev/null; " + name + " output -json").ok().stdout)
		for output := range want {
			equal(t, got[output], want[output])
		}
	}
}
