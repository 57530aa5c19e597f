package query

import (
	"cmp"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/estatekit"
)

var resource = testkit.Resource

var network = testkit.StateIn("4",
	resource("aws_vpc.main", `{"id":"vpc-1","tags":{"Name":"main"}}`),
	resource("aws_subnet.zone", `{"id":"a"}`).At("", "a"), resource("aws_subnet.zone", `{"id":"b"}`).At("", "b"),
	resource("aws_instance.web", `{"id":"i-0"}`).At("module.app", 0),
	resource("aws_instance.web", `{"id":"i-1"}`).At("module.app", 1),
	resource("aws_instance.gap", `{"id":"i-1"}`).At("", 1),
	resource("aws_db_instance.main", `{"port":5432,"password":"`+testkit.Canary+`"}`),
	resource("other_thing.a", `{"keys":{"`+testkit.Canary+`":1}}`).Marking("keys"))

func readFor(entry estate.Entry, text string, addresses ...string) *estate.State {
	return estatekit.Read(entry, text, cmp.Or(NewFinderFor(entry, addresses), NewFinder(nil)))
}

func resolveAddress(text, stateName string) (*estate.Value, error) {
	state := readFor(estate.Entry{Name: stateName}, network, text)
	return testkit.Must(selectFrom(estate.Filter{}, state)).ResolveAddress(text)
}

func TestResolveAddress(t *testing.T) {
	for text, want := range map[string]string{
		"aws_vpc.main.tags.Name": `"main"`, `aws_subnet.zone["b"].id`: `"b"`, "aws_subnet.zone.a.id": `"a"`,
		"aws_subnet.zone[*].id": `["a","b"]`, "aws_subnet.zone": `{"a":{"id":"a"},"b":{"id":"b"}}`,
		"module.app.aws_instance.web[*].id": `["i-0","i-1"]`,
	} {
		t.Run(text, func(t *testing.T) {
			testkit.Equal(t, string(testkit.Must(resolveAddress(text, "")).JSON), want)
			testkit.Equal(t, string(testkit.Must(resolveAddress("net."+text, "net")).JSON), want)
			testkit.Equal(t, string(testkit.Must(resolveAddress("*."+text, "net")).JSON), want)
		})
	}

	for text, message := range map[string]string{
		"aws_vpc.main.tagz": `did you mean "tags"`, "aws_vpc.main.tags.Nmae": `did you mean "Name"`,
		"aws_subnet.zone.id": "needs a key", `aws_subnet.zone["c"]`: `the keys are ["a"], ["b"]`,
		"aws_instance.web[0]": "at module.app.aws_instance.web", "other_thing.a.keys.typo": "does not exist",
		"aws_instance.gap[*].id": "has no instance [0]",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := resolveAddress(text, "")
			testkit.Fails(t, err, nil, message)
		})
	}

	_, err := resolveAddress("nte.aws_vpc.main.id", "net")
	testkit.Fails(t, err, ErrNoSuchState, `did you mean "net"`)
}

func TestAttributesBecomeValues(t *testing.T) {
	entry := estate.Entry{Name: "net", Policy: estate.Policy{Prefix: "p_"}}
	entry.Attributes = []estate.Attribute{
		{Name: "port", Address: "aws_db_instance.main.port"}, {Name: "pw", Address: "aws_db_instance.main.password"},
		{Name: "whole", Address: "aws_vpc.main"},
	}
	call := estate.Filter{Attributes: []estate.Attribute{
		{Name: "vpc", Address: "net.aws_vpc.main.id"}, {Name: "ansible_password", Address: "net.aws_vpc.main.id"},
	}}

	merged := testkit.Must(selectAndMerge(call, readFor(entry, network, "net.aws_vpc.main.id")))
	testkit.Equal(t, names(merged.Delivered), "vpc net.p_port")
	testkit.Equal(t, names(merged.Withheld), "ansible_password net.p_pw net.p_whole")
}

func TestReferencesThatShareAResource(t *testing.T) {
	wanted := map[string]string{
		`aws_subnet.zone["a"].id`: `"a"`, "aws_subnet.zone.b.id": `"b"`, "aws_subnet.zone[*].id": `["a","b"]`,
		`aws_subnet.zone["b"]`: `{"id":"b"}`, "aws_vpc.main.tags": `{"Name":"main"}`, "aws_vpc.main.tags.Name": `"main"`,
		"aws_vpc.main.id": `"vpc-1"`, "module.app.aws_instance.web.1.id": `"i-1"`,
	}
	selection := testkit.Must(selectFrom(estate.Filter{}, readFor(estate.Entry{}, network, testkit.KeysOf(wanted)...)))
	for text, want := range wanted {
		testkit.Equal(t, string(testkit.Must(selection.ResolveAddress(text)).JSON), want)
	}
}

func TestAnAttributeThatCannotBeAdded(t *testing.T) {
	const address = "aws_vpc.main.id"
	asking := estate.Filter{Attributes: []estate.Attribute{{Name: "id", Address: address}}}
	withOutput := strings.Replace(network, `"outputs":{}`, `"outputs":{"id":{"value":1}}`, 1)

	for message, states := range map[string][]*estate.State{
		"has the name of an output": {readFor(estate.Entry{}, withOutput, address)},
		"is in both": {
			readFor(estate.Entry{}, network, address), readFor(estate.Entry{}, network, address),
		},
		"has outputs, and no resources": {readFor(estate.Entry{}, `{"a":{"value":1,"sensitive":false}}`, address)},
	} {
		_, err := selectFrom(asking, states...)
		testkit.Fails(t, err, nil, "attribute id", message)
	}
}

func TestLister(t *testing.T) {
	lister := new(Lister)
	estatekit.Read(estate.Entry{}, testkit.StateIn("4",
		resource("t.a", `{}`).At("", "${x}"), resource("t.b", `{}`).Deposed(), resource("data.t.c", `{}`)), lister)
	testkit.Equal(t, lister.Addresses, []string{`t.a["$${x}"]`, "data.t.c"})
}

func BenchmarkPassed(b *testing.B) {
	for b.Loop() {
		var finder Finder
		for range 30_000 {
			finder.Passed("aws_instance.web")
		}
	}
}
