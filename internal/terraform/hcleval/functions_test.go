package hcleval

import (
	"testing"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/testkit"
)

// These are the functions that are written here, and not taken from cty.
func TestFunctionsGiveTerraformsResults(t *testing.T) {
	for call, want := range map[string]string{
		`coalesce("", null, "a")`:                `"a"`,
		`lookup({ a = 1 }, "a")`:                 `1`,
		`lookup({ a = 1 }, "b", null)`:           `null`,
		`lookup(tomap({ a = "x" }), "b", 2)`:     `"2"`,
		`index(["a", "b"], "b")`:                 `1`,
		`[length("né"), length({ a = 1 })]`:      `[2,1]`,
		`[one([]), one(["a"])]`:                  `[null,"a"]`,
		`sum([1, 2.5])`:                          `3.5`,
		`[alltrue([]), alltrue([true, false])]`:  `[true,false]`,
		`[anytrue([]), anytrue([false, true])]`:  `[false,true]`,
		`replace("a.b", ".", "/")`:               `"a/b"`,
		`replace("a1b", "/[0-9](.)/", "-$1")`:    `"a-b"`,
		`startswith("ab", "a")`:                  `true`,
		`urlencode("a b/c")`:                     `"a+b%2Fc"`,
		`base64decode(base64encode("é"))`:        `"é"`,
		`md5("a")`:                               `"0cc175b9c0f1b6a831c399e269772661"`,
		`yamldecode("a: [1]")`:                   `{"a":[1]}`,
		`formatlist("%s-%d", ["a", "b"], 1)`:     `["a-1","b-1"]`,
		`distinct(["a", "a"])`:                   `["a"]`,
		`[fileexists("t"), fileexists("other")]`: `[true,false]`,
		`templatefile("t", { name = "a" })`:      `"A"`,
		`nonsensitive(sensitive(file("t")))`:     `"${upper(name)}"`,
	} {
		t.Run(call, func(t *testing.T) {
			got, err := backendPath(t, map[string]string{"main.tf": withPath(call), "t": "${upper(name)}"})
			testkit.Equal(t, testkit.Encode(testkit.Must(got, err)), want)
		})
	}
}

func TestFunctionsFailAsTerraformsDo(t *testing.T) {
	for call, message := range map[string]string{
		`coalesce("")`:                 "every argument is null or empty",
		`lookup({}, "a")`:              "no such key",
		`index(["a"], "b")`:            "no such element",
		`one([1, 2])`:                  "several elements",
		`sum([])`:                      "the list is empty",
		`file("absent")`:               "file(): ",
		`templatefile("t", { a = 1 })`: "t:1: unknown variable",
		`yamldecode("a: [")`:           "not valid YAML",
		`base64decode("not 64")`:       "base64decode()",
	} {
		t.Run(call, func(t *testing.T) {
			_, err := backendPath(t, map[string]string{"main.tf": withPath(call), "t": "${name}"})
			testkit.Fails(t, err, nil, "main.tf:3", message)
		})
	}
}

func TestAVariableTakesItsStrongestValue(t *testing.T) {
	dir, env := t.TempDir(), environ.Env{}
	testkit.Write(dir+"/main.tf", withPath("var.names[0]")+`variable "names" {
  type    = list(string)
  default = ["default"]
}`)
	expect := func(want string) {
		t.Helper()
		config, _, err := Load(dir, env)
		testkit.Check(err)
		testkit.Equal(t, testkit.Must(config.Evaluate(testkit.Must(config.Backend()).Fields["path"])), want)
	}

	expect("default")

	env["TF_VAR_names"] = `["variable"]`
	expect("variable")

	testkit.Write(dir+"/terraform.tfvars", `names = ["tfvars"]`)
	expect("tfvars")

	testkit.Write(dir+"/a.auto.tfvars.json", `{"names": ["${auto}"]}`)
	expect("${auto}")

	env[InitArgsVariable] = `-var 'names=["flag"]'`
	expect("flag")
}
