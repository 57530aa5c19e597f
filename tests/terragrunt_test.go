//go:build linux

package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/backends/all"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/terraform/terragrunt"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/internal/testkit"
)

func (b *box) withTerragrunt() *box {
	return b.withTerraform().with("TG_NON_INTERACTIVE=true", "TG_NO_AUTO_PROVIDER_CACHE_DIR=true", "TG_TF_PATH=tofu")
}

func TestLayoutsAgreeWithTerragrunt(t *testing.T) {
	t.Parallel()
	sts := "http://" + moto(t)
	testkit.EachLayout(t, func(t *testing.T, root string) {
		b := newBox(t).withTerragrunt().in(root+"/prod/db").
			with("AWS_ENDPOINT_URL="+sts, "AWS_ACCESS_KEY_ID=a", "AWS_SECRET_ACCESS_KEY=s", "AWS_REGION=us-east-1")
		maps.Copy(b.env, testkit.LayoutEnv)
		b.in(root).sh("git init -q").ok()

		// The binary shows the location, and the package the settings behind it.
		query := workdir.Query{Drivers: all.Drivers(), Env: b.env}
		run := terragrunt.Run{
			AllowCommands: true,
			AccountID:     func(context.Context, environ.Env) (string, error) { return "123456789012", nil },
			Outputs: func(context.Context, string) (map[string]terragrunt.Output, error) {
				return map[string]terragrunt.Output{"bucket": {Value: []byte(`"from-dependency"`)}}, nil
			},
		}
		ours, err := run.Find(t.Context(), query, b.dir)
		if err != nil {
			t.Fatal(err)
		}
		shown := b.tfout("states", "--allow-commands", "--verbose", "--timeout", "1").stderr

		theirs := b.askTerragrunt(query, filepath.Base(root))
		equal(t, ours.Source.Backend, theirs.Backend)
		if !workdir.SameValue(ours.Source.Settings, theirs.Settings) {
			t.Errorf("\n got %s\nwant %s", encode(ours.Source.Settings), encode(theirs.Settings))
		}
		testkit.Has(t, shown, "chose "+must(query.Drivers.Locate(theirs))+" ")
	})
}

func (b *box) askTerragrunt(query workdir.Query, layout string) backends.Source {
	b.t.Helper()
	if strings.HasPrefix(layout, "generated") {
		// Without init, which would contact the backend.
		workingDir := b.sh(`terragrunt run --no-auto-init -- fmt >&2
			dirname "$(find "$PWD/.terragrunt-cache" -name terragrunt.hcl)"`).ok().stdout
		return must(query.Directory(strings.TrimSpace(workingDir))).Source
	}

	rendered := decodeObject(b.sh("terragrunt render --json").ok().stdout)["remote_state"].(object)
	return backends.Source{Backend: rendered["backend"].(string), Settings: rendered["config"].(object)}
}

// estateRepository has three environments of three units. Their states go to an s3 store, whose settings fill %s.
const estateRepository = `
-- live/root.hcl --
locals {
  env = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
}
remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config = {
%s
  }
}
terraform {
  source = "${get_repo_root()}/modules//${basename(get_terragrunt_dir())}"
}
inputs = local.env
-- modules/db-main/main.tf --
variable "name" {}
output "endpoint" { value = "db.${var.name}.example.test" }
-- modules/app/main.tf --
variable "name" {}
variable "subnet" {}
output "hosts" { value = { "${var.name}-app" = "${var.subnet}.10", web = "10.0.0.1" } }
-- modules/dns/main.tf --
resource "terraform_data" "nothing" {}
-- .gitignore --
.terragrunt-cache
-- tfout.yml --
plugin: tfout.state.inventory
states:
  - {source: "live/prod/*", group: prod}
hosts:
  - output: "*.hosts"
`

func TestEstateFromAFreshClone(t *testing.T) {
	t.Parallel()
	s := s3Store(t)
	origin := newBox(t).withTerragrunt().withS3(s.address)
	testkit.Unpack(origin.dir,
		fmt.Sprintf(estateRepository, tfbackend(s.at("${path_relative_to_include()}/terraform.tfstate"))))
	for i, env := range []string{"prod", "staging", "dev"} {
		origin.write("live/"+env+"/env.hcl", fmt.Sprintf("locals {\nname = %q\nsubnet = \"10.%d.0\"\n}", env, i+1))
		for _, unit := range []string{"db-main", "app", "dns"} {
			origin.write("live/"+env+"/"+unit+"/terragrunt.hcl", `include { path = find_in_parent_folders("root.hcl") }`)
		}
	}
	origin.sh(`git init -q; git add -A; git -c user.name=test -c user.email=test@example.test commit -qm estate
		cd live; terragrunt run --all -- apply -auto-approve`).ok()

	clone := func(b *box) *box {
		b.sh("git clone -q " + origin.dir + " clone; tfout install; ! command -v terragrunt && ! command -v tofu").ok()
		return b.withS3(s.address).in("clone")
	}
	onEachCore := func(name string, test func(t *testing.T, b *box)) {
		t.Run(name, func(t *testing.T) {
			eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) { test(t, clone(b)) })
		})
	}

	onEachCore("a play gets all of prod", func(t *testing.T, b *box) {
		before := treeSnapshot(b.dir)
		b.in("..").play(`
- hosts: all
  tasks:
    - assert:
        that:
          - groups.all | sort == ['prod-app', 'web'] and groups.prod | sort == groups.state_prod_app | sort
          - db_main.endpoint == 'db.prod.example.test' and app.hosts[inventory_hostname] == ansible_host
          - dns is undefined
    - tfout.state.load_terraform_vars: {source: "old=clone/live/dev/*"}
    - assert:
        that:
          - old_db_main.endpoint == 'db.dev.example.test'
          - lookup('tfout.state.output', 'staging.endpoint', source='clone/live/*/db-main') is search('staging')
`, "-i", "clone/tfout.yml").ok().has("prod-app", "All assertions passed").lacks("WARNING")
		equal(t, treeSnapshot(b.dir), before)
	})

	const eachSeesItsOwn = `
- hosts: all
  tasks:
    - assert:
        that: db_main.endpoint == 'db.%s.example.test' % ('prod' if 'prod' in inventory_hostname else 'staging')
    - debug: {msg: "{{ inventory_hostname }} has {{ db_main.endpoint }}"}`
	onEachCore("two groups in one inventory", func(_ *testing.T, b *box) {
		b.write("tfout.yml", strings.Replace(b.read("tfout.yml"), "hosts:",
			"  - {source: \"live/staging/*\", group: staging}\nhosts:", 1))
		for _, source := range []string{"tfout.yml", binary} {
			b.play(eachSeesItsOwn, "-i", source).ok().lacks("WARNING").
				has("prod-app has db.prod.", "web_prod has db.prod.", "staging-app has db.staging.", "web_staging has db.staging.")
		}

		b.write("tfout.yml", b.read("tfout.yml")+"strict: true\ncompose: {database: db_main.endpoint}")
		b.sh("ansible-inventory -i tfout.yml --graph --vars").ok().has("database = db.prod.", "database = db.staging.")
	})

	onEachCore("two inventories", func(t *testing.T, b *box) {
		write := func(rule string) {
			for _, env := range []string{"prod", "staging"} {
				b.write(env+".yml", "plugin: tfout.state.inventory\nsource: live/"+env+"/*\nhosts: ["+
					strings.ReplaceAll(rule, "ENV", env)+"]")
			}
		}

		write(`{resources: terraform_data, address: id, name: id, group: ENV}`)
		b.play(`
- hosts: prod:staging
  tasks: [debug: {msg: "{{ group_names | intersect(['prod', 'staging']) | first }} has {{ db_main.endpoint }}"}]`,
			"-i", "prod.yml", "-i", "staging.yml").ok().has("prod has db.prod.", "staging has db.staging.").lacks("WARNING")

		write("output: app.hosts")
		equal(t, b.play(eachSeesItsOwn, "-i", "prod.yml", "-i", "staging.yml").has("web").lacks(" has db.").status != 0, true)
	})

	t.Run("the bucket and the clone list the same states", func(t *testing.T) {
		b := clone(newBox(t))
		locations := func(args ...string) string {
			return strings.Join(locationsOf(b.tfout(append([]string{"states", "--json"}, args...)...).ok()), " ")
		}

		equal(t, strings.Count(locations("live"), "s3://"), 9)
		equal(t, locations("s3://"+s.name), locations("live"))
		equal(t, locations("live", "--offline"), locations("live"))
		equal(t, origin.under(t).values("live/prod/*"), b.values("s3://"+s.name+"/prod/*/terraform.tfstate"))
	})
}

func locationsOf(listing result) (locations []string) {
	var rows []struct{ Location string }
	check(json.Unmarshal([]byte(listing.stdout), &rows))
	for _, row := range rows {
		locations = append(locations, row.Location)
	}
	return locations
}

func TestInitialisedUnitIsCheckedAgainstItsFiles(t *testing.T) {
	t.Parallel()
	s := s3Store(t)
	b := newBox(t).withTerragrunt().withS3(s.address).with("STAGE=dev")
	unit := func(key string) string {
		return "terraform {\n source = \"../modules//app\"\n}\nremote_state {\n backend = \"s3\"\n config = {\n" +
			strings.Replace(tfbackend(s.at("KEY")), `"KEY"`, key, 1) + "}\n}"
	}
	b.write("modules/app/main.tf", "terraform {\n  backend \"s3\" {}\n}\noutput \"a\" { value = \"b\" }")
	b.write("app/terragrunt.hcl", unit(`"${get_env("STAGE")}/${basename(get_terragrunt_dir())}"`))

	b.tfout("vars", "app").fails(3, "/dev/app")
	b.in("app").sh("terragrunt apply -auto-approve").ok()
	equal(t, b.values("app"), object{"a": "b"})

	t.Run("another stage", func(t *testing.T) {
		b.under(t).with("STAGE=prod").tfout("get", "a", "app").fails(1, "different states", "/prod/app", "/dev/app")
	})
	t.Run("a copied cache is not this unit's", func(t *testing.T) {
		b.under(t).sh("cp -r app copy; tfout vars copy").fails(3, "/dev/copy")
	})
	t.Run("a location that cannot be computed", func(t *testing.T) {
		b.under(t).with("STAGE").tfout("get", "a", "app").
			fails(1, "STAGE is not set", "init recorded s3://"+s.name+"/dev/app")
	})
}

func TestGeneratedStackWithEncryption(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerragrunt()
	testkit.Unpack(b.dir, `
-- live/terragrunt.stack.hcl --
unit "db" {
  source = "../catalog/db"
  path   = "db-main"
  values = { name = "main" }
}
-- catalog/db/terragrunt.hcl --
remote_state {
  backend    = "local"
  generate   = { path = "backend.tf", if_exists = "overwrite" }
  config     = { path = "${get_terragrunt_dir()}/../../../${values.name}.tfstate" }
  encryption = { key_provider = "pbkdf2", passphrase = "sixteen characters or more", iterations = 200000 }
}
inputs = { name = values.name }
-- catalog/db/main.tf --
variable "name" {}
output "name" { value = var.name }
`)

	b.tfout("vars", "live/*").fails(3, "never applied: db_main")
	b.in("live").sh("terragrunt stack run apply; rm -r .terragrunt-stack; terragrunt stack generate").ok()
	testkit.Has(t, b.read("main.tfstate"), "encrypted_data")
	equal(t, b.values("live/*"), object{"db_main": object{"name": "main"}})
	b.sh("rm -r live/.terragrunt-stack").ok()
	equal(t, b.values("live"), object{"db_main": object{"name": "main"}})
}

func TestUnitAssumesItsRole(t *testing.T) {
	t.Parallel()
	s, identity := s3Store(t), testkit.NewAWSIdentity(t)
	s.put("state", stateOf(object{"a": "b"}))
	b := newBox(t).withS3(s.address).with("AWS_SECRET_ACCESS_KEY=only-for-sts", "AWS_ENDPOINT_URL_STS="+identity.URL)
	const role = "arn:aws:iam::123456789012:role/"
	b.write("terragrunt.hcl", fmt.Sprintf(`iam_role = "%sunit"
remote_state {
  backend = "s3"
  config  = { bucket = %q, key = "state", use_path_style = true, assume_role = { role_arn = "%[1]sbackend" } }
}`, role, s.name))

	b.tfout("list", "--verbose").ok().has("then role " + role + "unit, then role " + role + "backend")
	b.with("TG_IAM_ASSUME_ROLE="+role+"ci").tfout("list", "--verbose").ok().has("then role " + role + "ci, then")
}

func TestADependencysSecretIsShownOnlyIfUnmarked(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerragrunt()
	unit := func(path string) string {
		return `dependency "names" { config_path = "../names" }
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/${` + path + `}.tfstate" }
}`
	}
	b.write("names/terragrunt.hcl", "")
	b.write("names/main.tf", fmt.Sprintf("output \"name\" {\nvalue = %q\nsensitive = true\n}", strings.ToUpper(canary)))
	b.write("app/main.tf", `output "a" { value = "b" }`)
	b.write("app/terragrunt.hcl", unit("lower(dependency.names.outputs.name)"))
	b.sh("for unit in names app; do (cd $unit; terragrunt apply -auto-approve); done").ok()

	b.tfout("get", "a", "app").fails(1, "sensitive output", "nonsensitive(sensitive(").lacks(canary)

	// The hint's remedy must suit Terragrunt too.
	b.write("app/terragrunt.hcl", unit("lower(nonsensitive(sensitive(dependency.names.outputs.name)))"))
	b.in("app").sh("terragrunt output -raw a").ok()
	b.tfout("get", "a", "app").prints("b")
}

func TestALocalStateInADownloadDir(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerragrunt()
	b.write("root.hcl", `download_dir = "${get_parent_terragrunt_dir()}/cache"`)
	b.write("module/main.tf", "variable \"v\" {}\noutput \"v\" { value = var.v }")
	for _, unit := range []string{"app", "db"} {
		b.write(unit+"/terragrunt.hcl", `include "root" { path = find_in_parent_folders("root.hcl") }
terraform { source = "../module" }
inputs = { v = basename(get_terragrunt_dir()) }`)
		b.in(unit).sh("terragrunt apply -auto-approve").ok()
	}

	b.tfout("get", "v", "app").prints("app")
	b.tfout("get", "v", "db").prints("db")
}

// A newer Terragrunt fails this until someone has judged its new variables.
func TestTheManualHasEachOfTerragruntsVariables(t *testing.T) {
	t.Parallel()
	globs := regexp.MustCompile(`TG_[A-Z_*]+`).FindAllString(string(must(os.ReadFile("../docs/terragrunt.md"))), -1)
	help := newBox(t).withTerragrunt().sh("terragrunt run --help; terragrunt stack run --help").
		ok().has("TG_CONFIG").stdout

	for _, variable := range regexp.MustCompile(`TG_[A-Z_]+`).FindAllString(help, -1) {
		if !slices.ContainsFunc(globs, func(glob string) bool { return must(filepath.Match(glob, variable)) }) {
			t.Errorf("docs/terragrunt.md lacks %s", variable)
		}
	}
}
