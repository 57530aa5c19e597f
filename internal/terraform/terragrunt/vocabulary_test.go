package terragrunt

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func TestAnUnknownNameIsRefused(t *testing.T) {
	known := remoteStateWith(`"k"`, "")
	for name, archive := range map[string]string{
		"a block":             known + "novel {}",
		"an attribute":        known + "novel = 1",
		"in remote_state":     remoteStateWith(`"k"`, "novel = 1"),
		"in its generate":     remoteStateWith(`"k"`, `generate = { path = "backend.tf", novel = 1 }`),
		"in generate":         known + `generate "a" { novel = 1 }`,
		"in an include":       "include {\npath = \"../root.hcl\"\nnovel = 1\n}\n-- root.hcl --\n" + known,
		"in an included file": known + "include { path = \"../root.hcl\" }\n-- root.hcl --\nnovel {}",
		"in an autoinclude":   known + "-- app/terragrunt.autoinclude.hcl --\nnovel {}",
		"in a computed object": `remote_state = merge({ backend = "s3", config = { bucket = "b", key = "k" } }, ` +
			`{ novel = 1 })`,
	} {
		t.Run(name, func(t *testing.T) {
			testkit.Has(t, outcome(t, repository(t, archive), "app"), `does not know "novel"`, "the state is s3://b/k;")
		})
	}

	for _, stack := range []string{unitBlock("a", "novel = 1"), unitBlock("a", "") + "novel {}"} {
		testkit.Has(t, outcome(t, stackOf(t, `"k"`, stack), generatedUnit), `does not know "novel"`, "s3://b/k;")
	}
	testkit.Has(t, listed(t, stackOf(t, `"k"`, "novel {}")+"/live"), `does not know "novel"`)
}

func TestWhatIsKnownAndRefused(t *testing.T) {
	root := stackOf(t, `"k"`, unitBlock("a", "")+"-- .terragruntrc.yml --\n")
	testkit.Equal(t, outcome(t, root, generatedUnit, "TG_NOVEL=1"), "s3://b/k")

	for variable, message := range map[string]string{
		"TG_AUTH_PROVIDER_CMD=sign-in": "TG_AUTH_PROVIDER_CMD names a program",
		"TG_CONFIG=../other.hcl":       "TG_CONFIG names a file outside",
		"TG_NO_STACK_GENERATE=true":    "TG_NO_STACK_GENERATE makes",
		"TG_EXPERIMENT=a,terragruntrc": ".terragruntrc.yml may set",
	} {
		testkit.Has(t, outcome(t, root, generatedUnit, variable), message, "the state is s3://b/k;")
	}

	const variables = "variables { inputs = { key = \"v\" } }\n"
	testkit.Equal(t, outcome(t, repository(t, variables+remoteStateWith(`"k"`, "")), "app"), "s3://b/k")
	for message, archive := range map[string]string{
		"a variables block": variables + "-- app/main.tf --\nvariable \"key\" { default = \"d\" }\n" + backendWith("var.key"),
		"does not expand": "dependency \"d\" {\nexpansion { count = 1 }\n}\n" +
			remoteStateWith(`try(dependency.d[0].outputs.a, "k")`, ""),
	} {
		testkit.Has(t, outcome(t, repository(t, archive), "app"), message)
	}
}

func TestTheManualsTableIsTheCodes(t *testing.T) {
	manual := string(testkit.Must(os.ReadFile("../../../docs/terragrunt.md")))
	_, table, _ := strings.Cut(manual, "| Where | Obeyed |")
	namesIn := func(places ...string) (names []string) {
		for _, place := range places {
			_, row, _ := strings.Cut(table, "\n| "+place+" |")
			row, _, _ = strings.Cut(row, "\n")
			if strings.HasSuffix(place, "ariables") {
				// The code does not list those that cannot affect anything.
				cells := strings.Split(row, "|")
				row = cells[0] + cells[2]
			}
			for _, match := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(row, -1) {
				names = append(names, match[1])
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(names)))
	}

	for place, names := range map[string]vocabulary{
		"A unit's file": unitFileNames, "`include`": includeNames, "`remote_state`": remoteStateNames,
		"`generate`": generateNames, "A stack's file": stackFileNames, "`unit` and `stack`": componentNames,
	} {
		testkit.Equal(t, namesIn(place), slices.Sorted(slices.Values(names)))
	}

	variables := slices.Concat(configOption, authProviderOption, noGenerateOption, experimentOption, experimentModeOption,
		downloadOption, featureOption, sourceOption, sourceMapOption,
		roleOption, roleSessionOption, roleDurationOption, roleTokenOption)
	testkit.Equal(t, namesIn("Variables", "Older variables"), slices.Sorted(slices.Values(variables)))
}
