package terragrunt

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
)

func argumentsBlock(label, command, body string) string {
	return fmt.Sprintf("extra_arguments %q {\ncommands = [%q]\n%s\n}\n", label, command, body)
}

func argumentsFor(command, body string) string {
	return "terraform {\n" + argumentsBlock("a", command, body) + "}\n"
}

func TestBackendFlags(t *testing.T) {
	key := func(value string) string { return `arguments = ["-backend-config=key=` + value + `"]` }
	flags, generated := remoteStateWith(`"own"`, ""), remoteStateWith(`"own"`, generateWith("overwrite"))
	const fromEnvironment = "TF_CLI_ARGS_init=-backend-config=key=environment"

	for name, c := range map[string]struct{ archive, variable, want string }{
		"for another command": {flags + argumentsFor("plan", key("plan")), "", "own"},
		"the later block": {
			flags + "terraform {\n" + argumentsBlock("z", "init", key("z")) + argumentsBlock("a", "init", key("a")) + "}",
			"", "a",
		},
		"from a local": {
			flags + argumentsFor("init", "arguments = local.arguments") + "locals { " + key("local") + " }", "", "local",
		},
		"other flags that cannot be computed": {flags + argumentsFor("init", `arguments = ["-lock=${absent()}"]`), "", "own"},
		"the environment and flags":           {flags, fromEnvironment, "own"},
		"the environment and a file":          {generated, fromEnvironment, "environment"},
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Equal(t, outcome(t, repository(t, c.archive), "app", c.variable), "s3://b/"+c.want)
		})
	}
}

func TestBackendFlagsNeedABackendBlock(t *testing.T) {
	root := repository(t, argumentsFor("init", `arguments = ["-backend-config=path=flag"]`)+"-- app/main.tf --\n")
	testkit.Equal(t, outcome(t, root, "app"), "/app/terraform.tfstate")
}

func TestWhereAVariableGetsItsValue(t *testing.T) {
	const module = "terraform { source = \"../m\" }\n"
	code := "inputs = { key = \"input\" }\n-- app/main.tf --\nvariable \"key\" {}\n" + backendWith("var.key") +
		"-- app/it's.tfvars --\nkey = \"file\"\n-- m/terraform.tfvars --\nkey = \"module\"\n"

	for archive, want := range map[string]string{
		"": "s3://b/user",
		argumentsFor("init", `env_vars = { TF_VAR_key = "unit" }`):               "s3://b/unit",
		argumentsFor("plan", `env_vars = { TF_VAR_key = "unit" }`):               "s3://b/user",
		argumentsFor("init", `env_vars = { TF_VAR_key = absent() }`):             "absent(): tfout does not have",
		argumentsFor("apply", `arguments = ["-var", "key=flag"]`):                "s3://b/flag",
		argumentsFor("init", `required_var_files = ["it's.tfvars"]`):             "s3://b/file",
		argumentsFor("init", `optional_var_files = ["it's.tfvars", "x.tfvars"]`): "s3://b/file",
		module: "s3://b/module",
		`generate = { a = { path = "a.auto.tfvars", contents = "" } }` + "\n": "a generated file of variables",
	} {
		testkit.Has(t, outcome(t, repository(t, archive+code), "app", "TF_VAR_key=user"), want)
	}
}

func TestTheUnitsEnvironment(t *testing.T) {
	http := func(variables string) string {
		return repository(t, `remote_state { backend = "http" }`+"\n"+
			argumentsFor("init", `env_vars = { TF_HTTP_ADDRESS = "https://example.test/a", `+variables+" }"))
	}
	s3 := func(variables string) string {
		return repository(t, remoteStateWith(`"k"`, "")+argumentsFor("apply", "env_vars = { "+variables+" }"))
	}

	t.Run("reaches the backend", func(t *testing.T) {
		root := http(`TF_HTTP_PASSWORD = "unit", HOME = "/unit", AWS_REGION = absent()`)
		found := testkit.Must(newRun().Find(t.Context(), queryWith("TF_HTTP_PASSWORD=user"), root+"/app"))

		testkit.Equal(t, testQuery.Describe(found), "https://example.test/a")
		testkit.Equal(t, []string{fmt.Sprint(found.Source.Settings["password"]), found.Source.Env["HOME"]},
			[]string{"unit", ""})
	})
	t.Run("does not get the password that the user has for another server", func(t *testing.T) {
		query := queryWith("TF_HTTP_USERNAME=u", "TF_HTTP_PASSWORD=user", "TF_HTTP_ADDRESS=https://users.example.test/a")
		found := testkit.Must(newRun().Find(t.Context(), query, http("")+"/app"))

		testkit.Fails(t, query.Drivers.CheckSharedCredentials([]backends.Source{found.Source}), nil, "would be sent to")
	})
	t.Run("the user may give a credential that cannot be computed", func(t *testing.T) {
		root := http("TF_HTTP_PASSWORD = absent()")

		testkit.Has(t, outcome(t, root, "app"), "cannot compute TF_HTTP_PASSWORD", "set that variable")
		testkit.Equal(t, outcome(t, root, "app", "TF_HTTP_PASSWORD=user"), "https://example.test/a")
	})
	t.Run("chooses the AWS identity", func(t *testing.T) {
		for variables, setting := range map[string]string{
			`AWS_PROFILE = "unit"`: "profile", `AWS_ACCESS_KEY_ID = "a", AWS_SECRET_ACCESS_KEY = "unit"`: "secret_key",
		} {
			found := testkit.Must(newRun().Find(t.Context(), testQuery, s3(variables)+"/app"))
			testkit.Equal(t, found.Source.Settings[setting], "unit")
		}
	})
	t.Run("has another workspace than the user's", func(t *testing.T) {
		query := queryWith("TF_WORKSPACE=green")
		query.Workspace = "green"

		_, err := newRun().Find(t.Context(), query, s3(`TF_WORKSPACE = "blue"`)+"/app")
		testkit.Fails(t, err, nil, `TF_WORKSPACE is "green"`, `"blue"`)
	})
}
