//go:build linux

package tests

import (
	"fmt"
	"net/http"
	"testing"
	"time"
)

// stackCode gives an environment one web host, an output and a secret. The first verb is how the code learns its
// environment.
const stackCode = `
variable "password" { sensitive = true }
variable "stage" { default = "" }
locals { stage = %s }
output "stage" { value = local.stage }
output "web_ips" { value = { "web-${local.stage}" = local.stage == "prod" ? "192.0.2.1" : "192.0.2.2" } }
output "nat_ips" { value = ["192.0.2.99"] }
output "password" {
  value     = "${var.password}-${local.stage}"
  sensitive = true
}`

// layouts each make ../infra, with the stack app in prod and staging, and one stack dns for both.
var layouts = map[string]func(b *box, backend func(key string) string){
	"folders": func(b *box, backend func(string) string) {
		for _, stage := range []string{"prod", "staging"} {
			b.write("live/"+stage+"/app/main.tf", s3Block(backend(stage+"/app"))+fmt.Sprintf(stackCode, encode(stage)))
			b.in("live/" + stage + "/app").sh("tofu init && tofu apply -auto-approve").ok()
		}
	},
	"settings files": func(b *box, backend func(string) string) {
		b.write("app/main.tf", s3Block("")+fmt.Sprintf(stackCode, "var.stage"))
		for _, stage := range []string{"prod", "staging"} {
			b.write("app/envs/"+stage+".tfbackend", backend(stage+"/app"))
			b.in("app").with("TF_VAR_stage=" + stage).
				sh("tofu init -reconfigure -backend-config=envs/$TF_VAR_stage.tfbackend && tofu apply -auto-approve").ok()
		}
	},
	"workspaces": func(b *box, backend func(string) string) {
		b.write("app/main.tf", s3Block(backend("app"))+fmt.Sprintf(stackCode, "terraform.workspace"))
		b.in(
			"app",
		).sh(
			"tofu init; for stage in prod staging; do tofu workspace new $stage; tofu apply -auto-approve; done",
		).ok()
	},
	"Terragrunt": func(b *box, backend func(string) string) {
		b.write(
			"root.hcl",
			"remote_state {\nbackend = \"s3\"\ngenerate = { path = \"backend.tf\", if_exists = \"overwrite\" }\n"+
				"config = {\n"+backend("${path_relative_to_include()}")+"}\n}",
		)
		b.write("modules/app/main.tf", fmt.Sprintf(stackCode, "var.stage"))
		for _, stage := range []string{"prod", "staging"} {
			b.write(stage+"/app/terragrunt.hcl", `include { path = find_in_parent_folders("root.hcl") }
terraform { source = "../../modules/app" }
inputs = { stage = `+encode(stage)+` }`)
			b.in(stage + "/app").sh("terragrunt apply -auto-approve").ok()
		}
	},
}

func s3Block(settings string) string { return "terraform {\nbackend \"s3\" {\n" + settings + "}\n}\n" }

func TestFromAFreshCloneToAPlay(t *testing.T) {
	t.Parallel()
	const site = `
- hosts: web
  gather_facts: false
  tasks:
    - debug: {msg: "{{ inventory_hostname }} at {{ ansible_host }} in {{ app.stage }} under {{ dns.zone }}"}
    - assert: {that: "app.password == lookup('env', 'WANTED')"}
- {hosts: all, gather_facts: false, tasks: [assert: {that: "groups.all | length == 1"}]}`

	for name, layOut := range layouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := s3Store(t)
			backend := func(key string) string {
				settings := s.at(key)
				delete(settings, "access_key")
				delete(settings, "secret_key")
				return tfbackend(settings)
			}

			origin := newBox(t).withTerragrunt().withS3(s.address).with("TF_VAR_password=" + canary)
			layOut(origin, backend)
			origin.write("global/dns/main.tf", s3Block(backend("dns"))+`output "zone" { value = "example.test" }`)
			origin.write("global/mail/main.tf", s3Block(backend("mail")))
			origin.write(".gitignore", ".terraform*\n.terragrunt-cache\n")
			origin.sh(`(cd global/dns && tofu init && tofu apply -auto-approve)
				git init -q; git add -A; git -c user.name=test -c user.email=test@example.test commit -qm infra`).ok()

			clone := newBox(t).withAnsible("2.20")
			clone.sh("git clone -q " + origin.dir + " infra").ok()
			clone.write("ansible/site.yml", site)
			b := clone.withS3(s.address).in("ansible")

			b.tfout("init", "../infra").ok().lacks(canary).
				has(
					"never applied",
					"wrote inventories/prod/tfout.yml (1 host)",
					"Next: ansible-playbook -i inventories/staging site.yml",
				)
			b.with("WANTED="+canary+"-prod").sh("ansible-playbook -i inventories/prod site.yml").
				ok().has("web-prod at 192.0.2.1 in prod under example.test").lacks("staging", canary, "WARNING")
			b.with("WANTED=" + canary + "-staging").sh("ansible-playbook -i inventories/staging site.yml").
				ok().has("web-staging at 192.0.2.2 in staging").lacks("prod")
			b.sh("cat inventories/prod/tfout.yml").has("# - {output: app.nat_ips", "optional: true").lacks(canary, clone.dir)

			before := treeSnapshot(clone.dir)
			b.tfout("init", "../infra").ok().has("inventories/prod/tfout.yml is up to date").lacks("wrote")
			equal(t, treeSnapshot(clone.dir), before)

			// With no credentials it writes the same environments. Only the store knows the workspaces.
			clone.write("other/site.yml", "")
			args := []string{"init", "../infra"}
			if name == "workspaces" {
				args = append(args, "--environments", "prod,staging")
			}
			clone.in("other").tfout(args...).ok().has("Could not", "no AWS credentials", "wrote inventories/prod/tfout.yml")
			b.in("../other").tfout("get", "app.stage", "--config", "inventories/prod/tfout.yml", "--optional").prints("prod")
		})
	}
}

func TestStatesListsEachWorkspace(t *testing.T) {
	t.Parallel()
	s := s3Store(t)
	for _, key := range []string{"app", "env:/prod/app", "env:/prod/other"} {
		s.put(key, stateOf(object{"a": key}))
	}
	b := newBox(t)
	b.write("app/main.tf", s3Block(tfbackend(s.at("app"))))

	listing := b.tfout("states", "--json").ok().has(`"name": "app_prod"`, `"workspace": "prod"`, `"workspace": "default"`)
	equal(t, locationsOf(listing), []string{"s3://" + s.name + "/app", "s3://" + s.name + "/env:/prod/app"})
	equal(t, len(locationsOf(b.tfout("states", "--json", "--workspace", "prod").ok())), 1)
}

func TestASlowSurveyShowsItsProgress(t *testing.T) {
	t.Parallel()
	slow := serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(time.Second)
		fmt.Fprint(w, stateOf(object{"a": "b"}))
	})
	b := newBox(t)
	for i := range 20 {
		b.write(fmt.Sprintf("s%d/main.tf", i),
			fmt.Sprintf("terraform {\nbackend \"http\" { address = \"%s/%d\" }\n}", slow.URL, i))
	}

	// One after the other, they would run out of time.
	b.onTerminal(80, "states", "--timeout", "10s").ok().has("reading 20 states")
	b.onTerminal(80, "init", "--print", "--timeout", "10s").ok().has("reading 20 states").lacks("Could not")
}
