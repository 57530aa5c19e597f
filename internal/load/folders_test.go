package load

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// survey describes the rows that a source has in a folder, without reading them.
func survey(t *testing.T, root, source string) string {
	states, err := new(memory).read(t, Request{Purpose: SurveyOffline, Specs: []Spec{{Source: source, Dir: root}}})
	if err != nil {
		return err.Error()
	}
	return filepath.ToSlash(strings.ReplaceAll(describeRows(states), root, ""))
}

func link(t *testing.T, target, path string) {
	if os.Symlink(target, path) != nil {
		t.Skip("needs symbolic links")
	}
}

func TestAPatternSaysWhereItCannotLook(t *testing.T) {
	root := t.TempDir()
	testkit.Write(root+"/live/dev/app/terraform.tfstate", stateFrom("dev"))
	link(t, "unmounted", root+"/live/prod")
	link(t, "absent", root+"/live/dev/app/secrets.auto.tfvars")

	const dangling = "prod!/live/prod: it is a symbolic link that leads nowhere"
	for source, want := range map[string]string{
		"live/*/app": "dev, " + dangling,
		"live/**":    "dev_app, " + dangling,
		"live/d*/*":  "ev_app",
	} {
		testkit.Equal(t, survey(t, root, source), want)
	}

	t.Run("optional does not pass over it", func(t *testing.T) {
		request := sources(root + "/live/*/app")
		request.Specs[0].Optional = true
		testkit.Fails(t, Failure(testkit.Must(new(memory).read(t, request))), nil, "leads nowhere")
	})

	for _, name := range []string{"terragrunt.hcl", "terraform.tfstate"} {
		t.Run("a link to "+name, func(t *testing.T) {
			root := t.TempDir()
			testkit.Write(root+"/app/README", "")
			link(t, "absent", root+"/app/"+name)
			testkit.Has(t, survey(t, root, "*"), "app!/app: "+name+": it is a symbolic link")
		})
	}

	t.Run("a folder that cannot be opened", func(t *testing.T) {
		// Unlike a permission, this stops root too.
		link(t, "loop", root+"/live/loop")
		testkit.Has(t, survey(t, root, "live/*/app"), "dev, loop!/live/loop: ")
	})
}

func TestWhatOnlyLooksLikeAnIngredient(t *testing.T) {
	const remoteState = "remote_state {\nbackend = \"mem\"\nconfig = { key = get_terragrunt_dir() }\n}\n"
	stackOf := func(kind, source string) string {
		return kind + " \"a\" {\nsource = \"" + source + "\"\npath = \"a\"\n}\n"
	}

	for name, c := range map[string]struct{ archive, want string }{
		"an included unit that is complete": {
			"-- prod/main.tf --\n-- prod/terragrunt.hcl --\n" + remoteState +
				"-- dev/terragrunt.hcl --\ninclude { path = \"../prod/terragrunt.hcl\" }",
			"dev, prod",
		},
		"a module with a state of its own": {
			"-- module/main.tf --\nterraform {\nbackend \"mem\" { key = \"k\" }\n}\n" +
				"-- unit/terragrunt.hcl --\nterraform { source = \"../module\" }\n" + remoteState,
			"module, unit",
		},
		"a stack that the one beside it copies": {
			"-- catalog/terragrunt.hcl --\n" + remoteState +
				"-- prod/terragrunt.stack.hcl --\n" + stackOf("unit", "SOURCE") +
				"-- dev/terragrunt.stack.hcl --\n" + stackOf("stack", "../prod"),
			"dev_a_a, prod_a",
		},
		"a unit whose values have defaults": {
			"-- unit/terragrunt.hcl --\ninputs = { a = try(values.a, 1), b = \"values.yaml\" }\n" + remoteState, "unit",
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			testkit.Unpack(root, strings.ReplaceAll(c.archive, "SOURCE", filepath.ToSlash(root)+"/catalog"))
			testkit.Equal(t, survey(t, root, "."), c.want)
		})
	}
}
