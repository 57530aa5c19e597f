package terragrunt

import (
	"context"
	"maps"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/terraform/workdir"
	"github.com/tfout/tfout/internal/testkit"
)

// repository writes an archive whose first file is app/terragrunt.hcl, and returns its root.
func repository(t *testing.T, archive string) string {
	root := t.TempDir()
	testkit.Unpack(root, "-- app/terragrunt.hcl --\n"+archive)
	return root
}

// queryWith adds NAME=VALUE variables to the tests' query.
func queryWith(variables ...string) workdir.Query {
	query := testQuery
	query.Env = maps.Clone(query.Env)
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		query.Env[name] = value
	}
	return query
}

// outcome is a unit's location, or its error and hint, with the root left out of paths.
func outcome(t *testing.T, root, unit string, variables ...string) string {
	query := queryWith(variables...)
	found, err := newRun().Find(t.Context(), query, root+"/"+unit)

	text := query.Describe(found)
	if err != nil {
		text = "error: " + err.Error() + "; hint: " + fault.HintOf(err, fault.AsFlag)
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, root, ""), `\`, "/")
}

// remoteStateWith is a remote_state block for s3://b/KEY, with more attributes.
func remoteStateWith(key, more string) string {
	return "remote_state {\nbackend = \"s3\"\nconfig = { bucket = \"b\", key = " + key + " }\n" + more + "\n}\n"
}

func backendWith(key string) string {
	return "terraform {\nbackend \"s3\" {\nbucket = \"b\"\nkey = " + key + "\n}\n}\n"
}

func generateWith(ifExists string) string {
	return `generate = { path = "backend.tf", if_exists = "` + ifExists + `" }`
}

func TestWhichBackendIsInForce(t *testing.T) {
	skips := remoteStateWith(`"generated"`, generateWith("skip"))
	overwrites := remoteStateWith(`"generated"`, generateWith("overwrite"))
	written := backendWith(`"written"`)
	const local = "/app/terraform.tfstate"

	for name, c := range map[string]struct{ archive, want string }{
		"skip keeps the unit's file": {skips + "-- app/backend.tf --\n" + written, "s3://b/written"},
		"skip keeps the module's": {
			skips + "terraform { source = \"../m\" }\n-- m/backend.tf --\n" + written, "s3://b/written",
		},
		"skip keeps an empty file": {skips + "-- app/backend.tf --\n", local},
		"skip with no file there":  {skips, "s3://b/generated"},
		"overwrite":                {overwrites + "-- app/backend.tf --\n" + written, "s3://b/generated"},
		"an override file":         {overwrites + "-- app/override.tf --\n" + written, "s3://b/written"},
		"a generated override file": {
			overwrites + "locals {\ntext = <<EOT\n" + written + "EOT\n}\n" +
				`generate = { a = { path = "a_override.tf", contents = local.text } }`,
			"s3://b/written",
		},
		"a file that is replaced by one with no backend": {
			`generate = { a = { path = "main.tf", contents = "" } }` + "\n-- app/main.tf --\n" + written, local,
		},
		"a file that is removed": {
			`generate = { a = { path = "main.tf", disable = true, if_disabled = "remove" } }` +
				"\n-- app/other.tf --\n-- app/main.tf --\n" + written,
			local,
		},
		"a file that is not copied": {
			"terraform { exclude_from_copy = [\"**/back*\"] }\n-- app/main.tf --\n-- app/backend.tf --\n" + written, local,
		},
	} {
		t.Run(name, func(t *testing.T) { testkit.Equal(t, outcome(t, repository(t, c.archive), "app"), c.want) })
	}

	t.Run("skip with a module that is elsewhere", func(t *testing.T) {
		root := repository(t, skips+`terraform { source = "git::https://example.test/m.git" }`)
		testkit.Has(t, outcome(t, root, "app"), "keeps the module's backend.tf", "not on this disk", "terragrunt init")
	})
}

func TestVariablesThatReplaceTheModule(t *testing.T) {
	root := repository(t, `terraform { source = "git::https://example.test/m.git//db?ref=v1" }`+
		"\n-- modules/db/main.tf --\n"+backendWith(`"db"`))

	for _, variable := range []string{
		"TG_SOURCE=../modules/db", "TERRAGRUNT_SOURCE=../modules//db", "TG_SOURCE=../modules",
		"TG_SOURCE_MAP=other=x,git::https://example.test/m.git=../modules",
	} {
		testkit.Equal(t, outcome(t, root, "app", variable), "s3://b/db")
	}
}

func TestADependencyKeepsItsOwnModule(t *testing.T) {
	root := repository(t, `dependency "db" { config_path = "../db" }`+"\n"+
		remoteStateWith("dependency.db.outputs.key", "")+
		"-- db/terragrunt.hcl --\n"+`terraform { source = "git::https://example.test/m.git//db" }`+
		"\n-- modules/db/main.tf --\n"+backendWith(`"db"`)+"-- modules/app/main.tf --\n"+backendWith(`"app"`))
	query, run := queryWith("TG_SOURCE=../modules//app"), newRun()
	run.Outputs = func(ctx context.Context, dir string) (map[string]Output, error) {
		found, err := run.Find(ctx, query, dir)
		return map[string]Output{"key": {Value: []byte(testkit.Encode(found.Source.Settings["key"]))}}, err
	}

	testkit.Equal(t, query.Describe(testkit.Must(run.Find(t.Context(), query, root+"/app"))), "s3://b/db")
}

func TestAFeaturesOlderVariable(t *testing.T) {
	root := repository(t, remoteStateWith("feature.f.value", "")+`feature "f" { default = "default" }`)
	testkit.Equal(t, outcome(t, root, "app", "TG_FEATURE=", "TERRAGRUNT_FEATURE=f=old"), "s3://b/old")
}

func TestEncryptionThatAllowsAPlainState(t *testing.T) {
	const encryption = `encryption = { key_provider = "pbkdf2", passphrase = "p", fallback = { method = "unencrypted" } }`
	c := testkit.Must(newRun().Repository(t.Context(), testQuery).newUnit(repository(t, encryption) + "/app").ownConfig())

	provider, state, _ := strings.Cut(encryptionBlock(c.own.at("encryption")), `method "aes_gcm"`)
	testkit.Equal(t, strings.Contains(provider, "fallback"), false)
	testkit.Has(t, state, "fallback { method = method.unencrypted.fallback }")
}
