package app

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/contract"
	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/format"
	"github.com/tfout/tfout/internal/load"
	"github.com/tfout/tfout/internal/note"
	"github.com/tfout/tfout/internal/query"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/estatekit"
)

// withNotes returns the app's remarks and warnings as they would be shown.
func withNotes(a *App) func() string {
	log := &note.Log{Spell: fault.AsFlag}
	a.Notes = log.Add
	return func() string { return strings.Join(log.Texts(note.Warning, note.Remark), "\n") }
}

func inTwoStates(t *testing.T) {
	inFolder(t, map[string]string{
		"net": testkit.StateOf(object{"vpc": "v", "groups": 1, "secret": testkit.Canary},
			testkit.DecodeObject(`{"type":"aws_instance","name":"a","instances":[{"attributes":{"private_ip":"10.0.0.1"}}]}`)),
		"app":  testkit.StateOf(object{"url": "pg://" + testkit.Canary}),
		"none": testkit.StateOf(nil),
	})
}

func TestVarsSayWhatTheyChangedAndWithheld(t *testing.T) {
	inTwoStates(t)
	a, c := configured(t, "states: [net, app=app]")
	notes := withNotes(&a)

	vars := testkit.Must(a.Vars(t.Context(), c, ForAnsible))
	equal(t, testkit.KeysOf(vars.Vars), []string{"tf_groups", "vpc"})
	testkit.Has(t, notes(), "app.url (it holds the secret secret of net), secret (", "groups arrives as tf_groups")
}

func TestAnEnvironmentUnsetsWhatItWithholds(t *testing.T) {
	inTwoStates(t)
	a, c := configured(t, "source: net")

	variables := testkit.Must(a.Environment(t.Context(), c)).Variables
	equal(t, format.Apply(variables, environ.Env{"TF_OUT_SECRET": "earlier"}),
		environ.Env{"TF_OUT_GROUPS": "1", "TF_OUT_VPC": "v"})
}

func TestNothingToGiveIsAnError(t *testing.T) {
	inTwoStates(t)
	for text, message := range map[string]string{
		"source: none": "has no outputs", "source: absent\noptional: true": "nothing is left",
		"source: net\nexclude: '*'": "every output is excluded", "source: net\nexpect: {vpc: number}": "not as expected",
	} {
		a, c := configured(t, text)
		_, err := a.Outputs(t.Context(), c)
		testkit.Fails(t, err, nil, message)
	}
}

func TestADefaultCoversAMissingNameAndNoMissingState(t *testing.T) {
	inTwoStates(t)
	a, c := configured(t, "states: [net=net, {source: db=absent, optional: true}]")
	lookUp := func(text string) (Found, error) {
		return a.Lookup(t.Context(), c, Terms{Texts: []string{text}, Default: json.RawMessage("0")})
	}

	for text, want := range map[string]string{"net.vpc": `"v"`, "net.absent": "0", "net.vpc.key": "0"} {
		equal(t, string(testkit.Must(lookUp(text)).Values[0].JSON), want)
	}
	for text, message := range map[string]string{"nte.vpc": `"nte"`, "db.port": "the state db does not exist"} {
		_, err := lookUp(text)
		testkit.Fails(t, err, query.ErrNoSuchState, message)
	}

	_, err := lookUp("aws_instance.a.id")
	testkit.Fails(t, err, ErrLooksLikeAddress)
}

func TestAnInventoryKeepsGroupsApart(t *testing.T) {
	inTwoStates(t)
	a, c := configured(t, "states: [{source: net, group: prod}, {source: app, group: dev}]")

	built := testkit.Must(a.Inventory(t.Context(), c))
	equal(t, testkit.KeysOf(built.Inventory.Groups["prod"].Vars), []string{"tf_groups", "vpc"})
	equal(t, estatekit.Names(built.Withheld), "dev.url prod.secret")
	testkit.Has(t, string(testkit.Must(built.SSHConfig())), "10.0.0.1")
}

func TestCheck(t *testing.T) {
	inTwoStates(t)
	testkit.Write("plan", `{"format_version": "1.2", "planned_values": {}, "output_changes": {"vpc": {"after": 1}}}`)
	a, c := configured(t, "states: [net=net, app=app, {source: new=absent, optional: true}]\nexpect: {net.vpc: string}")
	check := func(file config.PlanFile) (contract.Verdict, error) { return a.Check(t.Context(), c, file) }

	equal(t, testkit.Must(check(config.PlanFile{})), contract.Verdict{Checked: 1})
	equal(t, testkit.Must(check(config.PlanFile{State: "new", Path: "plan"})), contract.Verdict{Checked: 1})
	equal(
		t,
		testkit.Must(check(config.PlanFile{State: "net", Path: "plan"})).Breaches,
		[]string{"net: net.vpc: wanted string, found number"},
	)
	testkit.Has(t, testkit.Must(a.Contract(t.Context(), c)), "\n  net.vpc: string\n")

	for file, message := range map[config.PlanFile]string{
		{State: "", Path: "plan"}:      "any of 3",
		{State: "app", Path: "plan"}:   "mentions none of the outputs",
		{State: "nte", Path: "plan"}:   `did you mean "net"`,
		{State: "net", Path: "absent"}: "no such file",
	} {
		_, err := check(file)
		testkit.Fails(t, err, nil, message)
	}
}

func TestAKeyOfTheAgentIsInNoVariable(t *testing.T) {
	_, private, err := ed25519.GenerateKey(nil)
	testkit.Check(err)
	key := string(pem.EncodeToMemory(testkit.Must(ssh.MarshalPrivateKey(private, ""))))
	asPKCS8 := pem.EncodeToMemory(
		&pem.Block{Type: "PRIVATE KEY", Bytes: testkit.Must(x509.MarshalPKCS8PrivateKey(private))},
	)
	inFolder(t, map[string]string{"s": testkit.StateOf(object{
		"secret_key": key, "secret_other": "o", "secret_released": "r", "plain": "p",
		"as_json": testkit.Encode(object{"key": key}), "indented": "key: |\n  " + strings.ReplaceAll(key, "\n", "\n  "),
		"other_format": []string{testkit.Encode(testkit.Encode(string(asPKCS8)))},
	})})
	a, c := configured(t, "source: s\nrelease: [secret_released, secret_key]")
	notes := withNotes(&a)

	given, err := a.Exec(t.Context(), c, []string{"secret_key"}, nil)
	exported, keys := given.Environment, given.Keys
	testkit.Check(err)
	equal(t, len(keys), 1)
	equal(
		t,
		format.Apply(exported.Variables, environ.Env{}),
		environ.Env{"TF_OUT_PLAIN": "p", "TF_OUT_SECRET_RELEASED": "r"},
	)
	testkit.Has(t, notes(), "indented is not in the environment", "withheld as sensitive: secret_other (")
}

func TestASurveyAndOneWholeState(t *testing.T) {
	inTwoStates(t)
	a, c := configured(t, "states: [net, absent]")
	states := testkit.Must(a.Survey(t.Context(), c, load.Survey))
	equal(t, []any{len(states[0].Values), load.IsAbsent(states[1].Err)}, []any{3, true})

	state := testkit.Must(a.ReadOne(t.Context(), config.Typed{Source: "net"}))
	equal(
		t,
		[]any{state.Lineage, state.Outputs[1].Name, state.Outputs[1].Sensitive},
		[]any{"test-lineage", "secret", true},
	)
}
