package inventory_test

import (
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func TestOnlyTheAttributesThatExpressionsNameAreKept(t *testing.T) {
	state := awkward(t, "keyed-groups-on-attributes")
	equal(t, len(testkit.Must(state.build("source: s")).Attributes), 0)

	built := testkit.Must(state.build(`
source: s
keyed_groups: [{key: instance_state, prefix: id}]
groups: {inside: public_ip == "private_ip"}`))
	equal(t, testkit.Encode(built.Attributes["b"]), `{"instance_state":"stopped","public_ip":""}`)
	equal(t, built.Inventory.Hosts["b"]["instance_state"] == nil, true)
}

func TestAnExpressionSeesNoSecret(t *testing.T) {
	state := oneState(t, webServer("10.0.0.1"))
	built := testkit.Must(state.build("source: s\ncompose: {a: tags.Name}"))
	equal(t, testkit.Encode(built.Attributes["web"]), `{"tags":{"Name":"web"}}`)

	var warnings string
	state.warn = func(warning string) { warnings += warning }
	built = testkit.Must(state.build("source: s\ncompose: {a: user_data}\nkeyed_groups: [key: tags]"))
	equal(t, testkit.Encode(built.Attributes["web"]), `{"tags":{"Name":"web"}}`)
	testkit.Has(t, warnings, "do not see the secrets in tags, user_data")
}
