package scaffold_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/scaffold"
)

// s3 is a stack whose state has this key.
func s3(key string) string {
	return fmt.Sprintf("terraform {\n backend \"s3\" {\n bucket = \"acme\"\n key = %q\n }\n}\n", key)
}

const partial = "terraform {\n backend \"s3\" {}\n}\n"

func settings(key string) string { return fmt.Sprintf("bucket = \"acme\"\nkey = %q\n", key) }

const localState = `{"version":4,"serial":1,"lineage":"a","outputs":{},"resources":[]}`

// folders makes a stack of each path. Its key is a number, so that only the folders can tell the environment.
func folders(paths ...string) map[string]string {
	files := map[string]string{}
	for i, path := range paths {
		files[path+"/main.tf"] = s3(strconv.Itoa(i))
	}
	return files
}

// plan runs an offline init on ../infra, from a folder of its own.
func plan(t *testing.T, files map[string]string, environments ...string) (scaffold.Project, error) {
	t.Helper()
	dir := t.TempDir()
	for path, text := range files {
		path = filepath.Join(dir, "infra", path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Mkdir(filepath.Join(dir, "ansible"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(dir, "ansible"))

	c := config.Config{States: []load.Spec{{Source: "../infra"}}, Timeout: time.Minute}
	return app.New(environ.Env{}).Init(t.Context(), c,
		app.InitRequest{Root: "../infra", Environments: environments, IsOffline: true})
}

// read gives what tfout finds through each file's text, as ENVIRONMENT: NAME=KEY ...
func read(t *testing.T, project scaffold.Project) string {
	t.Helper()
	var lines []string
	for _, file := range project.Files {
		layer, err := config.FromFile(file.Text(), file.Path, nil, nil)
		if err != nil {
			t.Fatalf("%v in\n%s", err, file.Text())
		}
		c, err := config.Resolve(config.Layers{File: layer}, config.Defaults{})
		if err != nil {
			t.Fatalf("%v in\n%s", err, file.Text())
		}

		// A request for the real thing, which a driver with no store fails after the states are found.
		a := app.New(environ.Env{})
		for i := range a.Drivers {
			a.Drivers[i].Lock = nil
			a.Drivers[i].Open = func(context.Context, backends.Config) (*backends.Stream, error) {
				return nil, backends.ErrDenied
			}
		}
		states, err := a.Loader.Read(t.Context(), load.Request{Specs: c.States, Timeout: time.Minute, Started: time.Now()})
		if err != nil {
			t.Fatalf("%v in\n%s", err, file.Text())
		}

		var found []string
		for _, state := range states {
			if state.Location == "" {
				t.Fatalf("%v in\n%s", state.Err, file.Text())
			}
			place := strings.NewReplacer("s3://acme/", "", "../infra/", "").Replace(filepath.ToSlash(state.Location))
			found = append(found, state.Name+"="+place)
		}
		slices.Sort(found)
		lines = append(lines, file.Environment+": "+strings.Join(found, " "))
	}
	return strings.Join(lines, "; ")
}

func TestEachFileReadsItsOwnEnvironmentsStates(t *testing.T) {
	const usesWorkspace = "\nlocals { name = terraform.workspace }\n"
	const unit = `include { path = find_in_parent_folders("root.hcl") }`
	const root = `remote_state {
  backend = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config = { bucket = "acme", key = path_relative_to_include() }
}`

	for name, test := range map[string]struct {
		files        map[string]string
		environments []string
		want         string
	}{
		"a lone stack":    {files: folders("."), want: ": =0"},
		"one environment": {files: folders("app", "net"), want: ": app=0 net=1"},
		"environments first": {
			files: folders("live/prod/app", "live/prod/net", "live/dev/app", "live/global/dns"),
			want:  "dev: app=2 dns=3; prod: app=0 dns=3 net=1",
		},
		"environments last":    {files: folders("app/prod", "app/dev", "db/prod"), want: "dev: app=1; prod: app=0 db=2"},
		"a lone stack in each": {files: folders("envs/blue", "envs/green"), want: "blue: =0; green: =1"},
		"in the stack's name":  {files: folders("app-prod", "app-dev", "dns"), want: "dev: app=1 dns=2; prod: app=0 dns=2"},
		"an unmarked twin":     {files: folders("app", "app-staging"), want: "default: =0; staging: =1"},
		"a twin of the root":   {files: folders(".", "staging"), want: "default: =0; staging: =1"},
		"like an environment":  {files: folders("prod/app", "canary/app"), want: "canary: =1; prod: =0"},
		"a stack beside them": {
			files: folders("prod/app", "dev/app", "mail"), want: "dev: app=1 mail=2; prod: app=0 mail=2",
		},
		"regions within": {
			files: folders("prod/eu/app", "prod/us/app", "dev/eu/app"), want: "dev: eu_app=2; prod: eu_app=0 us_app=1",
		},
		"folders called alike": {files: folders("api/terraform", "web/terraform"), want: ": api=0 web=1"},
		"two spellings": {
			files: folders("app/prod", "app/dev", "db/production"), want: "dev: app=1; prod: app=0 db=2",
		},
		"pre-prod is not prod": {files: folders("prod/app", "pre-prod/app"), want: "pre-prod: =1; prod: =0"},
		"two names disagree": {
			files: folders("prod/app", "prod/app/test", "dev/app"), want: "dev: =2; prod: =0; prod-test: =1",
		},
		"examples are not used": {files: folders("app", "examples/basic", "modules/x/tests/one"), want: ": =0"},
		"an account of several": {
			files: folders("non-prod/qa/app", "non-prod/stage/app", "non-prod/_global/iam", "prod/prod/app"),
			want:  "prod: app=3; qa: app=0 iam=2; stage: app=1 iam=2",
		},
		"only the keys tell": {
			files: map[string]string{"a/main.tf": s3("prod/a"), "b/main.tf": s3("dev/b"), "c/main.tf": s3("c")},
			want:  "dev: b=dev/b c=c; prod: a=prod/a c=c",
		},
		"a bucket named for one": {
			files: map[string]string{"prod/a/main.tf": s3("prod/1"), "dev/a/main.tf": s3("prod/2"), "dns/main.tf": s3("prod/3")},
			want:  "dev: a=prod/2 dns=prod/3; prod: a=prod/1 dns=prod/3",
		},
		"a key that was copied": {
			files: map[string]string{
				"prod/a/main.tf": s3("prod/a"), "dev/a/main.tf": s3("prod/a"), "dev/b/main.tf": s3("dev/b"),
			},
			want: "dev: b=dev/b; prod: a=prod/a",
		},
		"named by the user": {
			files: folders("blue/app", "green/app", "mail"), environments: []string{"blue", "green"},
			want: "blue: app=0 mail=2; green: app=1 mail=2",
		},
		"one that was not named": {
			files: folders("blue/app", "green/app", "dev/db"), environments: []string{"blue"}, want: ": =0",
		},
		"regions of the only one": {
			files: folders("eu/app", "us/app"), environments: []string{"main"}, want: ": eu_app=0 us_app=1",
		},
		"regions put together": {
			files: folders("prod-eu/app", "prod-us/app", "dev/app"), environments: []string{"prod", "dev"},
			want: "dev: app=2; prod: app_eu=0 app_us=1",
		},
		"settings files": {
			files: map[string]string{
				"app/main.tf": partial, "app/envs/backend-dev.hcl": settings("1"), "app/envs/backend-prod.hcl": settings("2"),
				"net/main.tf": partial, "net/dev.s3.tfbackend": settings("3"), "net/prod.s3.tfbackend": settings("4"),
				"db/main.tf": partial, "db/env/prod/state.tfvars": settings("5"),
				"dns/main.tf": partial, "dns/backend.conf": settings("6"), "dns/backend.conf.example": settings("7"),
			},
			want: "dev: app=1 dns=6 net=3; prod: app=2 db=5 dns=6 net=4",
		},
		"a lone file of a known environment": {
			files: map[string]string{
				"app/main.tf": partial, "app/blue.hcl": settings("1"), "app/green.hcl": settings("2"),
				"db/main.tf": partial, "db/blue.hcl": settings("3"),
			},
			want: "blue: app=1 db=3; green: app=2",
		},
		"a file that overrides the block": {
			files: map[string]string{"main.tf": s3("1"), "staging.tfbackend": `key = "2"`},
			want:  "default: =1; staging: =2",
		},
		"Terragrunt": {
			files: map[string]string{
				"root.hcl": root, "prod/app/terragrunt.hcl": unit, "prod/db/terragrunt.hcl": unit, "qa/app/terragrunt.hcl": unit,
			},
			want: "prod: app=prod/app db=prod/db; qa: app=qa/app",
		},
		"a Terragrunt stack that is not generated": {
			files: map[string]string{
				"root.hcl": root, "catalog/app/terragrunt.hcl": unit,
				"prod/terragrunt.stack.hcl": "unit \"a\" {\n source = \"../catalog/app\"\n path = \"a\"\n}\n" +
					"unit \"b\" {\n source = \"../catalog/app\"\n path = \"b\"\n}\n",
				"qa/terragrunt.stack.hcl": "unit \"a\" {\n source = \"../catalog/app\"\n path = \"a\"\n}\n",
			},
			want: "prod: a=prod/.terragrunt-stack/a b=prod/.terragrunt-stack/b; qa: a=qa/.terragrunt-stack/a",
		},
		"local workspaces": {
			files: map[string]string{
				"main.tf": "", "terraform.tfstate": localState, "terraform.tfstate.d/blue/terraform.tfstate": localState,
				".terraform/environment": "blue",
			},
			want: "blue: =terraform.tfstate.d/blue/terraform.tfstate; default: =terraform.tfstate",
		},
		"workspaces that only files hint at": {
			files: map[string]string{
				"main.tf": s3("k") + usesWorkspace, "vars/dev.tfvars": "a = 1", "vars/prod.tfvars": "a = 2",
			},
			want: "dev: =env:/dev/k; prod: =env:/prod/k",
		},
		"workspaces that the user names": {
			files:        map[string]string{"app/main.tf": s3("k") + usesWorkspace, "dns/main.tf": s3("dns")},
			environments: []string{"blue", "green"},
			want:         "blue: app=env:/blue/k dns=dns; green: app=env:/green/k dns=dns",
		},
		"a record of this machine's init": {
			files: map[string]string{
				"prod/a/main.tf": s3("1"), "dev/a/main.tf": s3("2"), "b/main.tf": partial,
				"b/.terraform/terraform.tfstate": `{"backend":{"type":"s3","config":{"bucket":"acme","key":"3"}}}`,
			},
			want: "dev: =2; prod: =1",
		},
		"names that YAML or tfout would misread": {
			files: folders("a: b #c", "no", "${HOME}", "x=y", "db-main", "db_main", "1st"),
			want:  ": __HOME_=2 a__b__c=0 db_main=4 db_main_2=5 no=1 tf_1st=6 x_y=3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			project, err := plan(t, test.files, test.environments...)
			if err != nil {
				t.Fatal(err)
			}
			if got := read(t, project); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

func TestItAsksWhereItCannotTell(t *testing.T) {
	for name, test := range map[string]struct {
		files        map[string]string
		environments []string
		want         string
	}{
		"alike, with no known name": {files: folders("blue/app", "green/app"), want: "environments: blue, green"},
		"unlike, beside known ones": {files: folders("prod/app", "dev/app", "canary/web"), want: "environments: canary"},
		"a stack among lone ones": {
			files: folders("prod", "dev", "blue"), want: "environments: blue (the others are dev, prod)",
		},
		"a slip in what the user said": {
			files: folders("prod/a", "dev/a"), environments: []string{"prod", "dve"}, want: `named "dve"`,
		},
		"a lone file of another name": {
			files: map[string]string{
				"prod/a/main.tf": s3("1"), "dev/a/main.tf": s3("2"), "b/main.tf": partial, "b/canary.hcl": settings("3"),
			},
			want: "canary.hcl",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := plan(t, test.files, test.environments...)
			if !errors.Is(err, fault.ErrUsage) || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestAPatternMatchesOnlyItsOwnStacks(t *testing.T) {
	for name, test := range map[string]struct {
		files map[string]string
		want  bool
	}{
		"alike":                 {folders("prod/a", "prod/b", "dev/a"), true},
		"beside another's":      {folders("a", "b", "c-dev", "c-prod"), false},
		"beside one left out":   {folders("prod/a", "prod/b", "prod/examples", "dev/a"), false},
		"shared by all of them": {folders("prod/a", "dev/a", "global/x", "global/y"), false},
	} {
		t.Run(name, func(t *testing.T) {
			project, err := plan(t, test.files)
			if err != nil {
				t.Fatal(err)
			}
			text := string(project.Files[len(project.Files)-1].Text())
			if strings.Contains(text, "*") != test.want {
				t.Errorf("want a pattern: %t, in\n%s", test.want, text)
			}
		})
	}
}

func TestOnlyOutputsNamedLikeHostsBecomeRules(t *testing.T) {
	rules, suggestions := scaffold.ChooseRules([]string{
		"app.web_private_ips", "app.web_public_ips", "nodes", "public_ip", "db.hosts",
		"nat_ips", "dns_servers", "db_host", "lb_ip",
	})

	want := []string{
		"{output: app.web_public_ips, group: web}", "{output: nodes, group: nodes}", "{output: public_ip}",
		"{output: db.hosts, group: db}",
	}
	if !slices.Equal(rules, want) || len(suggestions) != 5 {
		t.Errorf("got %q and %q", rules, suggestions)
	}
}

func TestTagsThatSortHostsAreSuggested(t *testing.T) {
	got := scaffold.ChooseTags([]map[string]any{
		{"Name": "a", "Owner": "ops", "Role": "web", "Ring": "1"},
		{"Name": "b", "Owner": "ops", "Role": "web", "Ring": "1"},
		{"Name": "c", "Owner": "ops", "Role": "web", "Ring": "2"},
	})
	if !slices.Equal(got, []string{"Role", "Ring"}) {
		t.Errorf("got %q", got)
	}
}
