package change

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/planfile"
	"github.com/tfout/tfout/internal/testkit"
)

func noSecrets(string, json.RawMessage) bool { return false }

func machine(name, id string, variables ...string) Host {
	h := Host{
		Name:      name,
		OwnName:   name,
		Reference: "vm." + name,
		Type:      "vm",
		ID:        id,
		Variables: map[string]json.RawMessage{},
	}
	for pair := range slices.Chunk(variables, 2) {
		h.Variables[pair[0]] = jsonvalue.Quote(pair[1])
	}
	return h
}

// listed is a host from an output.
func listed(name, address string) Host {
	h := machine(name, "", "ansible_host", address)
	h.Type, h.Reference, h.Output = "", "output.hosts", "hosts"
	return h
}

func with(h Host, edit func(*Host)) Host {
	edit(&h)
	return h
}

func stateOf(hosts ...Host) *State { return &State{Lineage: "one", Hosts: hosts} }

func kinds(d Difference) string {
	var parts []string
	for _, c := range d.Hosts {
		part := c.Name() + " " + string(c.Kind)
		if c.IsLeaving {
			part += " leaving"
		}
		parts = append(parts, part)
	}
	for _, v := range d.Outputs {
		parts = append(parts, v.Name+" "+string(v.Kind))
	}
	return strings.Join(parts, ", ")
}

func TestWhatBecameOfAHost(t *testing.T) {
	web := machine("web", "1")
	nameless := with(web, func(h *Host) { h.Name, h.OwnName = "vm_web", "" })
	reused := with(web, func(h *Host) { h.ReusesID = true })

	for name, test := range map[string]struct {
		then, now []Host
		want      string
	}{
		"the same":       {[]Host{web}, []Host{web}, ""},
		"a new identity": {[]Host{web}, []Host{machine("web", "2")}, "web replaced"},
		"a new tag renames it": {
			[]Host{web}, []Host{with(web, func(h *Host) { h.Name, h.OwnName = "www", "www" })}, "www updated",
		},
		"a neighbour does": {
			[]Host{web}, []Host{with(web, func(h *Host) { h.Name = "web_vm_web" })}, "web_vm_web updated",
		},
		"a variable": {[]Host{web}, []Host{machine("web", "1", "role", "db")}, "web updated"},
		"a group": {
			[]Host{web}, []Host{with(web, func(h *Host) { h.Groups = []string{"db"} })}, "web updated",
		},
		"another takes its name": {
			[]Host{web}, []Host{with(machine("web", "2"), func(h *Host) { h.Reference = "vm.new" })}, "web gone, web created",
		},
		"a move": {
			[]Host{machine("web", "1", "tfout_resource", "a")},
			[]Host{with(machine("web", "1", "tfout_resource", "b"), func(h *Host) { h.Reference = "vm.new" })}, "web moved",
		},
		"a move of one that is named by its reference": {
			[]Host{nameless}, []Host{with(nameless, func(h *Host) { h.Name, h.Reference = "vm_new", "vm.new" })}, "vm_new moved",
		},
		"a new one where it was": {
			[]Host{web},
			[]Host{
				with(web, func(h *Host) { h.Reference = "vm.old" }),
				with(machine("new", "2"), func(h *Host) { h.Reference = "vm.web" }),
			},
			"new created, web moved",
		},
		"groups in another order": {
			[]Host{with(web, func(h *Host) { h.Groups = []string{"a", "b"} })},
			[]Host{with(web, func(h *Host) { h.Groups = []string{"b", "a", "a"} })}, "",
		},
		"two hosts of one machine": {
			[]Host{web, with(web, func(h *Host) { h.Name = "alias" })},
			[]Host{with(web, func(h *Host) { h.Name = "alias" }), web},
			"",
		},
		"an ID that may be reused": {[]Host{reused}, []Host{reused}, ""},
		"from an output": {
			[]Host{listed("a", "1"), listed("b", "2")}, []Host{listed("b", "3"), listed("c", "1")},
			"a gone, b updated, c created",
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := Compare([]Pair{{Then: stateOf(test.then...), Now: stateOf(test.now...)}}, noSecrets)
			testkit.Equal(t, kinds(d), test.want)
			testkit.Equal(t, len(d.Doubtful) > 0, name == "an ID that may be reused")
		})
	}
}

func TestAMachineMovesBetweenStatesUnlessItsIDIsANumber(t *testing.T) {
	for want, h := range map[string]Host{
		"web moved":             machine("web", "1"),
		"web gone, web created": with(machine("web", "1"), func(h *Host) { h.ReusesID = true }),
	} {
		pairs := []Pair{{Then: stateOf(h), Now: stateOf()}, {Then: stateOf(), Now: stateOf(h)}}
		testkit.Equal(t, kinds(Compare(pairs, noSecrets)), want)
	}
}

func TestWhoLeavesUnderAPlan(t *testing.T) {
	type steps = map[string]planfile.Step
	unknown, destroyed := map[string]bool{"hosts": true}, map[string]bool{"10.0.0.1": true}
	a, b := listed("a", "10.0.0.1"), listed("b", "10.0.0.2")

	for name, test := range map[string]struct {
		now, after []Host
		forecast   planfile.Forecast
		want       string
	}{
		"destroyed": {
			[]Host{machine("a", "1")}, nil, planfile.Forecast{Instances: steps{"vm.a": {Destroys: true}}}, "a gone leaving",
		},
		"forgotten": {
			[]Host{machine("a", "1")}, nil, planfile.Forecast{Instances: steps{"vm.a": {Forgets: true}}}, "a gone",
		},
		"no longer meets a rule": {[]Host{machine("a", "1")}, nil, planfile.Forecast{}, "a gone"},
		"replaced under its old ID": {
			[]Host{machine("a", "1")}, []Host{machine("a", "1")},
			planfile.Forecast{Instances: steps{"vm.a": {Creates: true, Destroys: true}}}, "a replaced leaving",
		},
		"moved and replaced": {
			[]Host{machine("a", "1")}, []Host{machine("b", "")},
			planfile.Forecast{Instances: steps{"vm.a": {Address: "vm.b", Creates: true, Destroys: true}}}, "a replaced leaving",
		},
		"rebuilt in place": {
			[]Host{machine("a", "1/old")}, []Host{machine("a", "1/new")}, planfile.Forecast{}, "a replaced leaving",
		},
		"taken off an output": {[]Host{a, b}, []Host{b}, planfile.Forecast{}, "a gone leaving"},
		"in an output that is not known": {
			[]Host{a, b}, nil, planfile.Forecast{UnknownOutputs: unknown, DestroyedTexts: destroyed},
			"a replaced leaving, b updated",
		},
		"only its DNS record is replaced": {[]Host{a}, []Host{a}, planfile.Forecast{DestroyedTexts: destroyed}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			pair := Pair{Then: stateOf(test.now...), Now: stateOf(test.after...), Pending: &test.forecast}
			testkit.Equal(t, kinds(Compare([]Pair{pair}, noSecrets)), test.want)
		})
	}
}

func TestTheMachineBehindAHostIsInDoubtIfItMayReuseItsID(t *testing.T) {
	behind := with(machine("a", "100"), func(h *Host) { h.ReusesID = true })
	state := stateOf(with(listed("web", "192.0.2.1"), func(h *Host) { h.Machine = &behind }))

	d := Compare([]Pair{{Then: state, Now: state}}, noSecrets)
	testkit.Equal(t, kinds(d), "")
	testkit.Equal(t, d.Doubtful, []string{"vm"})
}

func TestAnAppliedPlanShowsAReplacementThatTheIDDoesNot(t *testing.T) {
	forecast := &planfile.Forecast{Instances: map[string]planfile.Step{"vm.a": {Creates: true}, "vm.b": {Creates: true}}}
	// The apply failed before it got to b, whose ID would have changed.
	state := stateOf(with(machine("a", "1"), func(h *Host) { h.ReusesID = true }), machine("b", "2"))

	d := Compare([]Pair{{Then: state, Now: state, Applied: forecast}}, noSecrets)
	testkit.Equal(t, kinds(d), "a replaced")
	testkit.Equal(t, len(d.Doubtful), 0)
}

func secretState(password string) *State {
	secret := jsonvalue.Quote(password)
	state := stateOf(machine("plain", "1"), with(machine("win", "2"), func(h *Host) {
		h.Secrets = map[string]json.RawMessage{"ansible_password": secret}
	}))
	state.Outputs = []Output{
		{Name: "password", Value: secret, IsSecret: true}, {Name: "token", Value: jsonvalue.Quote("fixed"), IsSecret: true},
		{Name: "exact", Value: json.RawMessage(`[9007199254740993,"<\u2028&>"]`)},
	}
	return state
}

func TestAValueThatIsSecretOnEitherSideIsShownOnNeither(t *testing.T) {
	then, now := secretState(
		testkit.Canary,
	), stateOf(
		machine("plain", "1", "note", "was "+testkit.Canary),
		machine("win", "3", "ansible_password", "unmarked"),
	)
	now.Outputs = []Output{{Name: "password", Value: jsonvalue.Quote("unmarked")}}
	holdsCanary := func(_ string, value json.RawMessage) bool { return bytes.Contains(value, []byte(testkit.Canary)) }

	for _, pair := range []Pair{{Then: then, Now: now}, {Then: now, Now: then}} {
		d := Compare([]Pair{pair}, holdsCanary)
		testkit.Has(t, kinds(d), "plain updated", "win replaced", "password changed")
		if text := string(jsonvalue.Encode(d)); strings.Contains(text, testkit.Canary) || strings.Contains(text, "unmarked") {
			t.Errorf("a secret is in %s", text)
		}
	}
}

func sinceBaseline(t *testing.T, text []byte, states ...*State) (string, error) {
	t.Helper()
	baseline, err := ParseBaseline(text)
	if err != nil {
		return "", err
	}
	pairs, err := baseline.Pairs(states)
	return kinds(Compare(pairs, noSecrets)), err
}

func TestABaselineHoldsNoSecretAndSeesThatOneChanged(t *testing.T) {
	text := testkit.Must(EncodeBaseline([]*State{secretState(testkit.Canary), nil}))
	if bytes.Contains(text, []byte(testkit.Canary)) ||
		bytes.Equal(text, testkit.Must(EncodeBaseline([]*State{secretState(testkit.Canary)}))) {
		t.Errorf("it holds the secret, or has no salt: %s", text)
	}

	testkit.Equal(t, testkit.Must(sinceBaseline(t, text, secretState(testkit.Canary))), "")
	testkit.Equal(
		t,
		testkit.Must(sinceBaseline(t, text, secretState("new"))),
		"win updated, password changed, token changed",
	)

	// As an editor on Windows saves it.
	indented := bytes.ReplaceAll(testkit.Must(jsonvalue.Indent(text)), []byte("\n"), []byte("\r\n"))
	testkit.Equal(t, testkit.Must(sinceBaseline(t, indented, secretState(testkit.Canary))), "")
}

func TestABaselineKnowsAStateByNameAndLineage(t *testing.T) {
	named := func(name, lineage, host string) *State {
		return &State{Name: name, Lineage: lineage, Hosts: []Host{machine(host, host)}}
	}
	text := testkit.Must(EncodeBaseline([]*State{named("", "1", "a"), named("", "2", "b"), named("db", "3", "c")}))

	testkit.Equal(
		t,
		testkit.Must(sinceBaseline(t, text, named("db", "3", "c"), named("", "2", "b"), nil, named("new", "4", "d"))),
		"a gone, d created",
	)
	for _, other := range []*State{named("db", "9", "c"), named("", "9", "a")} {
		_, err := sinceBaseline(t, text, other)
		testkit.Fails(t, err, nil, "lineage")
	}
}

func TestADamagedOrNewerBaselineIsRefused(t *testing.T) {
	text := string(testkit.Must(EncodeBaseline([]*State{stateOf(machine("web", "1"))})))
	for damaged, message := range map[string]string{
		text[:len(text)/2]:                           "damaged",
		text + text:                                  "damaged",
		strings.Replace(text, "web", "wet", 1):       "damaged",
		`{"tfout_baseline": 1}`:                      "damaged",
		`{"tfout_baseline": 2, "checksum": ["new"]}`: "version 2",
	} {
		testkit.Equal(t, IsBaseline([]byte(damaged)), true)
		_, err := ParseBaseline([]byte(damaged))
		testkit.Fails(t, err, nil, message)
	}
}

// The file was written by the first version that had baselines, and must never be rewritten.
func TestABaselineOfVersion1Opens(t *testing.T) {
	text := testkit.Must(os.ReadFile("testdata/baseline-1.json"))
	testkit.Equal(t, testkit.Must(sinceBaseline(t, text, secretState("made-up"))), "")
	testkit.Equal(
		t,
		testkit.Must(sinceBaseline(t, text, secretState("other"))),
		"win updated, password changed, token changed",
	)
}

func FuzzParseBaseline(f *testing.F) {
	f.Add(testkit.Must(EncodeBaseline([]*State{stateOf(machine("web", "1", "a", "b"))})))
	f.Fuzz(func(t *testing.T, text []byte) {
		// With its own checksum, so that the fuzzer gets past that.
		var file baselineV1
		var compact bytes.Buffer
		if json.Unmarshal(text, &file) == nil && json.Compact(&compact, file.States) == nil {
			file.Checksum = checksum(compact.Bytes())
			text = testkit.Must(marshal(file))
		}

		if got, err := sinceBaseline(t, text, stateOf(machine("fresh", "never seen"))); err == nil && got == "" {
			t.Errorf("a new host is missed after %s", text)
		}
	})
}

func BenchmarkCompareUnchanged(b *testing.B) {
	web := machine("web", "i-1", "ansible_host", "10.0.0.1", "tfout_id", "i-1", "tfout_zone", "a", "tfout_state", "s")
	web.Groups = []string{"tfout", "type_vm"}
	unchanged := match{placed{&web, &Pair{}}, placed{&web, &Pair{Then: &State{}}}}
	for b.Loop() {
		unchanged.compare()
	}
}
