package contract

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/planfile"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/secrets"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/estatekit"
	"github.com/tfout/tfout/outputs"
)

// stateHolding has one output, x.
func stateHolding(value string) *estate.State { return estatekit.Named("", "x="+value) }

func expecting(name, constraint string) []estate.Expectation {
	return []estate.Expectation{testkit.Must(ParseExpectation(name, constraint))}
}

func selected(states ...*estate.State) query.Selection {
	gathered := testkit.Must(query.Gather(estatekit.Numbered(states...), estate.Filter{}))
	return testkit.Must(gathered.Select(estate.Filter{}))
}

func breachesOf(ofCall []estate.Expectation, states ...*estate.State) string {
	gathered := testkit.Must(query.Gather(estatekit.Numbered(states...), estate.Filter{}))
	return strings.Join(testkit.Must(Check(gathered, ofCall, nil, nil)).Breaches, "\n")
}

// checkPlan returns the breaches and the warnings for one change to the output x.
func checkPlan(state *estate.State, change, constraint string) (breaches, warnings string) {
	plan := testkit.Must(parsePlan([]byte(
		`{"format_version": "1.2", "planned_values": {}, "output_changes": {"x": {` + change + `}}}`)))
	selection := selected(state)
	outlook := plan.Apply(state)
	selection.Judge = secrets.NewJudge(selection.States)

	log := &note.Log{Spell: fault.AsFlag}
	verdict := testkit.Must(Check(selection, expecting("x", constraint), outlook, log.Add))
	return strings.Join(verdict.Breaches, "\n"), strings.Join(log.Texts(note.Warning), "\n")
}

func TestAValueAgainstAConstraint(t *testing.T) {
	for _, c := range []struct{ name, constraint, value, breaches string }{
		{"x", "string", `"a"`, ""},
		{"x", "string", `5432`, "s: x: wanted string, found number"},
		{"x", "number", `"5432"`, "s: x: wanted number, found string"},
		{"x", "bool", `"true"`, "s: x: wanted bool, found string"},
		{"x", "any", `[{}]`, ""},
		{"x", "list(any)", `[1, "a"]`, ""},
		{"x", "set(string)", `[]`, ""},
		{"x", "list(string)", `{}`, "s: x: wanted list(string), found map"},
		{"x", "list(number)", `[1, "a", "b", null]`, "s: x[1] and 1 more: wanted number, found string"},
		{"x", "tuple([string, number])", `["a", 1]`, ""},
		{"x", "tuple([string])", `["a", 1]`, "s: x: wanted tuple([string]), found list of another length"},
		{"x", "map(number)", `{"a": 1, "b": true}`, `s: x["b"]: wanted number, found bool`},
		{"x", "object({a=string, b=optional(number)})", `{"a": "", "more": 1}`, ""},
		{
			"x", "object({\n a = string # why\n b = optional(number)\n})", `{"b": ""}`,
			"s: x.a: wanted string, found nothing\ns: x.b: wanted number, found string",
		},
		{"x.a.b", "number", `{"a": {"b": []}}`, "s: x.a.b: wanted number, found list"},
		{"x.a", "optional(number)", `{}`, ""},
		{"x.a", "number", `{}`, "s: x.a: wanted number, found nothing"},
		{"x.a", "number", `"text"`, "s: x.a: wanted number, found nothing, since x is a string"},
		{`x["a.b"]`, "number", `{"a.b": ""}`, `s: x["a.b"]: wanted number, found string`},
		{"x[1]", "number", `[1, ""]`, "s: x[1]: wanted number, found string"},
		{"x", "optional(number)", `""`, "s: x: wanted number, found string"},
		{"absent", "optional(number)", `1`, ""},
		{"absent", "any", `1`, "s: absent: wanted any, found no such output"},
	} {
		testkit.Equal(t, breachesOf(expecting(c.name, c.constraint), stateHolding(c.value)), c.breaches)
	}
}

func TestConstraintsThatAreRefused(t *testing.T) {
	for constraint, want := range map[string]string{
		"str":                            `"str" is not a valid type`,
		"list":                           "requires one argument",
		"list(string":                    "not a type",
		`"string"`:                       "not a type",
		"string, other=number":           "expected one type",
		"string}) ? 1 : object({a=1":     "not a type",
		"object({a=optional(number,1)})": "takes no default",
		strings.Repeat("list(", 20_000):  "the limit",
		strings.Repeat("(", 60_000):      "not a type",
	} {
		_, err := ParseExpectation("x", constraint)
		testkit.Fails(t, err, nil, want)
	}
}

func TestTheKeysOfASecretAreNeverShown(t *testing.T) {
	const value = `{"` + testkit.Canary + `": {"a": 1}}`
	secret, copied := estatekit.Named("", "!x="+value), stateHolding(value)

	const breach = "s: x[*].a: wanted string, found number"
	testkit.Equal(t, breachesOf(expecting("x", "map(object({a=string}))"), copied, secret), breach+"\n"+breach)
	testkit.Equal(t, Describe(selected(copied, secret)),
		"expect:\n  x: map(map(number))\n")
}

func TestEachStateOfANameMustComply(t *testing.T) {
	prod, staging := estatekit.With(estate.Entry{Group: "prod", Name: "app"}, "x=1"),
		estatekit.With(estate.Entry{Group: "staging", Name: "app"})

	testkit.Equal(t, breachesOf(expecting("app.x", "number"), prod, staging),
		"staging.app: app.x: wanted number, found no such output")
	testkit.Equal(t, breachesOf(expecting("*.x", "number"), prod, staging),
		"staging.app: app.x: wanted number, found no such output")
	testkit.Equal(t, breachesOf(expecting("prod.app.x", "number"), prod, staging), "")
	testkit.Equal(t, breachesOf(expecting("x", "number"), prod), "x: wanted number, found no such output")
	testkit.Equal(t, Describe(selected(prod, staging)),
		"expect:\n  app.x: optional(number)\n")
}

func TestAStatesOwnContractComesBeforeItsFilterAndPrefix(t *testing.T) {
	state := estatekit.With(estate.Entry{Policy: estate.Policy{Prefix: "p_"}}, "x=1")
	state.Expect = expecting("x", "number")
	testkit.Equal(t, breachesOf(expecting("p_x", "number"), state), "")

	state.Expect = expecting("gone", "number")
	state.Only = []string{"gone"}
	testkit.Equal(t, breachesOf(expecting("p_gone", "number"), state), "s: gone: wanted number, found no such output")
}

func TestThePrintedContractHolds(t *testing.T) {
	for _, name := range []string{"terraform-all-types", "synthetic-v3", "terraform-aws-provider"} {
		state := estatekit.Read(estate.Entry{}, testkit.Fixture(name+".tfstate"))
		lines := strings.Split(strings.TrimSpace(Describe(selected(state))), "\n  ")[1:]

		testkit.Equal(t, len(lines), len(state.Values))
		for _, line := range lines {
			output, constraint, _ := strings.Cut(line, ": ")
			testkit.Equal(t, breachesOf(expecting(output, constraint), state), "")
		}
	}
}

func TestAPlansOutputs(t *testing.T) {
	const unchecked = ": the plan does not give its value, so it is not checked"
	for _, c := range []struct{ constraint, change, breaches, warnings string }{
		{"number", `"after": 9007199254740993`, "", ""},
		{"number", `"after": null, "after_unknown": false`, "s: x: wanted number, found no such output", ""},
		{"number", `"after_unknown": true`, "", "s: x" + unchecked},
		{"list(string)", `"after": [null, 1], "after_unknown": [true, false]`,
			"s: x[1]: wanted string, found number", "s: x[*]" + unchecked},
		{"object({a=string, b=string})", `"after": {}, "after_unknown": {"a": true}`,
			"s: x.b: wanted string, found nothing", "s: x.a" + unchecked},
		{"map(string)", `"after": {}, "after_unknown": {"a": true}`, "", "s: x[*]" + unchecked},
	} {
		breaches, warnings := checkPlan(stateHolding(`1`), c.change, c.constraint)
		testkit.Equal(t, breaches, c.breaches)
		testkit.Equal(t, strings.TrimPrefix(warnings, "warning: "), c.warnings)
	}
}

func TestASecretOnEitherSideOfAPlanHidesBoth(t *testing.T) {
	const value = `{"` + testkit.Canary + `": 1}`
	const breach = "s: x[*]: wanted string, found number"

	unmarked, _ := checkPlan(estatekit.Named("", "!x="+value), `"after": `+value, "map(string)")
	testkit.Equal(t, unmarked, breach)

	marked, _ := checkPlan(stateHolding(value), `"after_sensitive": true, "after": `+value, "map(string)")
	testkit.Has(t, marked, breach+"\ns: x: the plan makes it sensitive")
}

func TestWhatIsNotAPlan(t *testing.T) {
	for text, want := range map[string]string{
		"PK\x03\x04": "binary plan",
		`{"@level": "info"}` + "\n" + `{"@level": "info"}`: "not one whole JSON document",
		`{"format_version": "1.0", "values": {}}`:          "not a plan",
		`[]`: "not a plan",
		`{"format_version": "1.2", "planned_values": {}, "errored": true}`:               "the plan failed",
		`{"format_version": "2.0", "planned_values": {}}`:                                "newer format",
		`{"format_version": "1.2", "planned_values": {}, "output_changes": {"x": null}}`: "damaged",
	} {
		_, err := parsePlan([]byte(text))
		testkit.Fails(t, err, nil, want)
	}
}

// FuzzExpect also holds each value to the contract that is printed for it.
func FuzzExpect(f *testing.F) {
	f.Add("x", "object({a=optional(list(tuple([number, any])))})", `{"a": [[1, null]], "for": {"b c": true}}`)
	f.Add("x.a", "map(set(bool))",
		`{"format_version": "1.2", "planned_values": {}, "output_changes": {"x": {"after": 1}}}`)

	f.Fuzz(func(t *testing.T, name, constraint, value string) {
		plan, _ := parsePlan([]byte(value))
		read, err := outputs.Read(strings.NewReader(`{"x": {"sensitive": false, "value": `+value+`}}`), outputs.Options{})
		if err != nil || len(read.Outputs) != 1 || read.Outputs[0].Name != "x" || !jsonvalue.IsValid([]byte(value)) {
			return
		}
		state, planned := &estate.State{}, &estate.State{}
		state.Values, planned.Values = estate.NewValues(state, read.Outputs...), estate.NewValues(planned, read.Outputs...)

		if expected, err := ParseExpectation(name, constraint); err == nil {
			testkit.Must(Check(selected(state, planned), []estate.Expectation{expected}, plan.Apply(planned), nil))
		}

		printed := strings.TrimPrefix(Describe(selected(state)), "expect:\n  x: ")
		testkit.Equal(t, breachesOf(expecting("x", printed), state), "")
	})
}

func parsePlan(text []byte) (Plan, error) {
	file, err := planfile.Parse(text)
	return NewPlan(file), err
}
