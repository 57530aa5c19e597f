package planfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

// examplePlan moves one machine, replaces one, imports one, and finds that one has drifted and one is lost.
const examplePlan = `{"format_version": "1.2", "planned_values": {},
"prior_state": {"values": {"outputs": {"kept": {"value": 9007199254740993}, "old": {"value": 1},
	"port": {"value": 2}, "new": {"value": [null]}}, "root_module": {
	"resources": [
		{"address": "vm.drifted", "mode": "managed", "type": "vm", "name": "drifted", "values": {"id": "1", "ip": "new"}},
		{"address": "vm.replaced", "mode": "managed", "type": "vm", "name": "replaced",
		  "values": {"id": "2", "ip": "10.0.0.2"}},
		{"address": "vm.replaced", "mode": "managed", "type": "vm", "name": "replaced",
		  "deposed_key": "x", "values": {"id": "0"}},
		{"address": "vm.imported", "mode": "managed", "type": "vm", "name": "imported", "values": {"id": "3"}}],
	"child_modules": [{"resources": [
		{"address": "module.m.vm.moved[\"a\"]", "mode": "managed", "type": "vm", "name": "moved",
		  "index": "a", "values": {"id": "4"}}]}]}}},
"resource_drift": [
	{"address": "vm.drifted", "mode": "managed", "type": "vm", "name": "drifted",
		"change": {"actions": ["update"], "before": {"id": "1", "ip": "old"}, "before_sensitive": {"ip": true}}},
	{"address": "vm.lost", "mode": "managed", "type": "vm", "name": "lost",
	  "change": {"actions": ["delete"], "before": {"id": "5"}}}],
"resource_changes": [
	{"address": "vm.replaced", "mode": "managed", "type": "vm", "name": "replaced",
	  "change": {"actions": ["delete", "create"],
		"before": {"id": "2", "ip": "10.0.0.2"}, "after": {}, "after_unknown": {"id": true}, "after_sensitive": false}},
	{"address": "vm.imported", "mode": "managed", "change": {"actions": ["no-op"], "importing": {"id": "3"}}},
	{"address": "module.m.vm.moved[\"a\"]", "mode": "managed", "previous_address": "vm.first[0]",
	  "change": {"actions": ["no-op"]}}],
"output_changes": {"port": {"actions": ["update"], "before": 1, "after": 2},
  "old": {"actions": ["delete"], "before": 1}, "new": {"actions": ["create"],
  "after": [null], "after_unknown": [true]}}}`

func exampleSides() Sides { return testkit.Must(testkit.Must(Parse([]byte(examplePlan))).Sides()) }

func describe(text []byte) string {
	var parts []string
	state := testkit.Must(outputs.Read(bytes.NewReader(text), outputs.Options{Visit: func(r outputs.Resource) error {
		parts = append(parts, fmt.Sprintf("%s=%s%v", r.Address, r.Attributes, r.Sensitive))
		return nil
	}}))
	for _, output := range state.Outputs {
		parts = append(parts, output.Name+"="+string(output.Value))
	}
	return strings.Join(parts, " ")
}

func TestAPlanHoldsTheStateBeforeItAndAfter(t *testing.T) {
	sides := exampleSides()
	testkit.Equal(t, describe(sides.Before()), `vm.drifted={"id":"1","ip":"old"}[[ip]] vm.first[0]={"id":"4"}[] `+
		`vm.lost={"id":"5"}[] vm.replaced={"id":"2","ip":"10.0.0.2"}[] kept=9007199254740993 old=1 port=1`)
	testkit.Equal(
		t,
		describe(sides.After()),
		`vm.drifted={"id":"1","ip":"new"}[] vm.imported={"id":"3"}[] vm.replaced={}[] `+
			`module.m.vm.moved["a"]={"id":"4"}[] kept=9007199254740993 new=[null] port=2`,
	)

	forecast := sides.Forecast()
	testkit.Equal(
		t,
		forecast.Instances["vm.replaced"],
		Step{Address: "vm.replaced", Creates: true, Destroys: true, HasUnknowns: true},
	)
	testkit.Equal(t, forecast.Instances["vm.first[0]"].Address, `module.m.vm.moved["a"]`)
	testkit.Equal(
		t,
		[]bool{forecast.DestroyedTexts["10.0.0.2"], forecast.UnknownOutputs["new"], forecast.RemovedOutputs["old"]},
		[]bool{true, true, true},
	)
}

func TestAPlanIsHeldToItsState(t *testing.T) {
	sides := exampleSides()
	witnessOf := func(text []byte) *Witness {
		witness := sides.NewWitness()
		state := testkit.Must(outputs.Read(bytes.NewReader(text), outputs.Options{Visit: witness.Visit}))
		for _, output := range state.Outputs {
			witness.Outputs[output.Name] = output.Value
		}
		return witness
	}
	before, after := witnessOf(sides.Before()), witnessOf(sides.After())
	other := witnessOf(bytes.ReplaceAll(sides.Before(), []byte(`"id":"`), []byte(`"id":"other`)))

	testkit.Equal(t, errors.Join(before.CheckIsPending(), after.CheckWasApplied()), nil)
	testkit.Fails(t, before.CheckWasApplied(), nil, "has not been applied")
	testkit.Fails(t, after.CheckIsPending(), ErrStale)
	testkit.Fails(t, other.CheckIsPending(), ErrStale, "vm.drifted differs")
	testkit.Fails(t, other.CheckWasApplied(), nil, "another state's plan")
	testkit.Fails(t, sides.NewWitness().CheckIsPending(), ErrStale, "has no vm.drifted")
}

func TestAPlanOfOnlyOutputsIsHeldToItsState(t *testing.T) {
	sides := testkit.Must(testkit.Must(Parse([]byte(`{"format_version": "1.2", "planned_values": {},
		"output_changes": {"port": {"actions": ["update"], "before": 1, "after": 2}}}`))).Sides())
	withPort := func(port string) *Witness {
		witness := sides.NewWitness()
		witness.Outputs["port"] = []byte(port)
		return witness
	}

	testkit.Equal(t, errors.Join(withPort("1").CheckIsPending(), withPort("2").CheckWasApplied()), nil)
	testkit.Fails(t, withPort("1").CheckWasApplied(), nil, "has not been applied")
	testkit.Fails(t, withPort("2").CheckIsPending(), ErrStale, "the output port differs")
}

func TestAnActionThatIsNotKnownIsRefused(t *testing.T) {
	_, err := testkit.Must(Parse([]byte(strings.Replace(examplePlan, `"delete", "create"`, `"rebuild"`, 1)))).Sides()
	testkit.Fails(t, err, errDamaged)
}

func FuzzPlan(f *testing.F) {
	f.Add([]byte(examplePlan))
	f.Fuzz(func(t *testing.T, text []byte) {
		plan, err := Parse(text)
		if err != nil {
			return
		}
		sides, err := plan.Sides()
		if err != nil {
			return
		}

		sides.Forecast()
		if !jsonvalue.IsValid(sides.Before()) || !jsonvalue.IsValid(sides.After()) {
			t.Errorf("a side is not JSON: %s", text)
		}
	})
}
