package terragrunt

import (
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func TestUnitsDecodeASharedFileOnce(t *testing.T) {
	const decoded = `yamldecode(file(find_in_parent_folders("units.yml")))`
	for key, locals := range map[string]string{
		`local.units[basename(get_terragrunt_dir())].key`: "locals { units = " + decoded + " }",
		decoded + `[basename(get_terragrunt_dir())].key`:  "",
	} {
		root, run := t.TempDir(), newRun()
		testkit.Write(root+"/units.yml", "{a: {key: first}, b: {key: second}}")
		keyOf := func(unit string) (any, error) {
			testkit.Write(root+"/"+unit+"/terragrunt.hcl", remoteStateWith(key, "")+locals)
			found, err := run.Find(t.Context(), testQuery, root+"/"+unit)
			return found.Source.Settings["key"], err
		}

		testkit.Equal(t, testkit.Must(keyOf("a")), "first")
		testkit.Write(root+"/units.yml", "{b: {key: read again}}")
		testkit.Equal(t, testkit.Must(keyOf("b")), "second")

		_, err := keyOf("c")
		testkit.Fails(t, err, nil, "terragrunt.hcl:3")
	}
}

func TestFilesOfOneNameAreNotMixedUp(t *testing.T) {
	root, run := t.TempDir(), newRun()
	for _, unit := range []string{"a", "b"} {
		testkit.Write(root+"/"+unit+"/own.json", `{"key": "`+unit+`"}`)
		testkit.Write(root+"/"+unit+"/terragrunt.hcl", remoteStateWith(`jsondecode(file("own.json")).key`, ""))
		testkit.Equal(t, testQuery.Describe(testkit.Must(run.Find(t.Context(), testQuery, root+"/"+unit))), "s3://b/"+unit)
	}
}
