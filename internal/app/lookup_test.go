package app

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/estatekit"
	"github.com/tfout/tfout/outputs"
)

func valueOf(t *testing.T, configText, address string) (outputs.Output, error) {
	a, c := configured(t, "sensitive: true\n"+configText)
	found, err := a.LookupResources(t.Context(), c, Terms{Texts: []string{address}})
	if err != nil {
		return outputs.Output{}, err
	}
	return estate.Outputs(found.Values)[0], nil
}

// shownInstances returns the entries of `show -json`, from every module.
func shownInstances(module object) (instances []object) {
	for _, instance := range jsonvalue.Elements(module["resources"]) {
		instances = append(instances, instance.(object))
	}
	for _, child := range jsonvalue.Elements(module["child_modules"]) {
		instances = append(instances, shownInstances(child.(object))...)
	}
	return instances
}

func TestEveryInstanceEqualsWhatTheToolShows(t *testing.T) {
	for _, name := range []string{"terraform-aws-provider", "terraform-all-types", "tofu-all-types"} {
		state, shown := testkit.Fixture(name+".tfstate"), testkit.Fixture(name+".show.json")
		instances := shownInstances(testkit.DecodeObject(shown)["values"].(object)["root_module"].(object))

		var addresses, texts, marked []string
		var values []any
		for _, instance := range instances {
			address := instance["address"].(string)
			addresses, texts, values = append(addresses, address), append(texts, address), append(values, instance["values"])
			for attribute, value := range instance["values"].(object) {
				texts, values = append(texts, address+"."+attribute), append(values, value)
				marks := testkit.Encode(instance["sensitive_values"].(object)[attribute])
				if value != nil && strings.Contains(marks, "true") {
					marked = append(marked, address+"."+attribute)
				}
			}
		}

		forms := map[string]string{"raw": state, "shown": shown, "sorted": testkit.Encode(testkit.DecodeObject(state))}
		for form, content := range forms {
			t.Run(name+" "+form, func(t *testing.T) {
				inFolder(t, map[string]string{"s": content})
				a, c := configured(t, "source: s\nsensitive: true")
				equal(t, testkit.Must(a.Addresses(t.Context(), c)), addresses)

				for i, found := range testkit.Must(a.LookupResources(t.Context(), c, Terms{Texts: texts})).Values {
					equal(t, texts[i]+" "+string(found.JSON), texts[i]+" "+string(jsonvalue.Encode(values[i])))
					if !found.IsSecret() && (slices.Contains(marked, texts[i]) || slices.Contains(addresses, texts[i])) {
						t.Errorf("%s is not sensitive", texts[i])
					}
				}
				equal(t, len(marked) > 0, true)
			})
		}
	}
}

func smallEstate(format string) string {
	return testkit.StateIn(format,
		resource("aws_instance.web", `{"id":"w0","tags":{"a.b":"c"}}`).At("", 0),
		resource("aws_instance.web", `{"id":"old"}`).At("", 1).Deposed(),
		resource("aws_instance.web", `{"id":"w1","tags":{"a.b":"d"}}`).At("", 1),
		resource("aws_instance.gone", `{"id":"old"}`).Deposed(),
		resource("aws_instance.gappy", `{"id":"g1"}`).At("", 1),
		resource("aws_vpc.main", `{"id":"v","cidr_block":"10.0.0.0/16"}`),
		resource("data.aws_ami.base", `{"id":"ami"}`).At("module.a.module.b", nil))
}

func TestAddressesInEveryFormat(t *testing.T) {
	for _, format := range []string{"4", "3", "show"} {
		for address, want := range map[string]string{
			"aws_instance.web[1].id":                 `"w1"`,
			"aws_instance.web.1.id":                  `"w1"`,
			`aws_instance.web[*].tags["a.b"]`:        `["c","d"]`,
			"aws_instance.web":                       `[{"id":"w0","tags":{"a.b":"c"}},{"id":"w1","tags":{"a.b":"d"}}]`,
			"aws_vpc.main[*].id":                     `["v"]`,
			"module.a.module.b.data.aws_ami.base.id": `"ami"`,
		} {
			t.Run(format+" "+address, func(t *testing.T) {
				inFolder(t, map[string]string{"s": smallEstate(format)})
				equal(t, string(testkit.Must(valueOf(t, "source: s", address)).Value), want)
			})
		}

		for address, message := range map[string]string{
			"aws_instance.web[2].id":  "the keys are [0], [1]",
			`aws_instance.web["0"]`:   "the keys are [0], [1]",
			"aws_instance.web.id":     "needs a key",
			"aws_vpc.main[0].id":      "takes no key",
			"aws_vpc.mian.id":         "did you mean aws_vpc.main?",
			"aws_vpc.production":      "those of that type are aws_vpc.main",
			"aws_vpc.main.cidr_blok":  `did you mean "cidr_block"`,
			"aws_instance.gone.id":    "no live instance",
			"aws_ami.base.id":         "are at module.a.module.b.data.aws_ami.base",
			"google_sql_database.app": "list --resources",
		} {
			t.Run(format+" misses "+address, func(t *testing.T) {
				inFolder(t, map[string]string{"s": smallEstate(format)})
				_, err := valueOf(t, "source: s", address)
				testkit.Fails(t, err, outputs.ErrNoOutput, message)
			})
		}
	}
}

func TestParents(t *testing.T) {
	inFolder(t, map[string]string{"s": smallEstate("4"), "aws": testkit.Fixture("terraform-aws-provider.tfstate")})

	t.Run("for_each gives a map", func(t *testing.T) {
		zones := testkit.DecodeObject(string(testkit.Must(valueOf(t, "source: aws", "aws_subnet.zone")).Value))
		equal(t, testkit.KeysOf(zones), []string{"private", "public"})
	})
	t.Run("and a list under a splat", func(t *testing.T) {
		found := testkit.Must(valueOf(t, "source: aws", "aws_subnet.zone[*].cidr_block"))
		equal(t, string(found.Value), `["10.20.1.0/24","10.20.0.0/24"]`)
	})
	t.Run("a count with a gap is no list", func(t *testing.T) {
		_, err := valueOf(t, "source: s", "aws_instance.gappy[*].id")
		testkit.Fails(t, err, nil, "has no instance [0]")
	})
	t.Run("a module's keys are named", func(t *testing.T) {
		_, err := valueOf(t, "source: aws", "module.pool.aws_instance.node[0]")
		testkit.Fails(t, err, outputs.ErrNoOutput, `module.pool["db.main"].aws_instance.node, module.pool["web"]`)
	})
}

func TestOnlyWrappersAreUnwrapped(t *testing.T) {
	inFolder(t, map[string]string{"s": `{"version":4,"resources":[{"mode":"managed","type":"t","name":"n","instances":[
		{"attributes":{
			"dynamic":{"value":{"n":9007199254740993.10},"type":["object",{"n":"number"}]},
			"blocks":[{"inner":{"value":"x","type":"string"}},{"type":"string","value":"y"}],
			"tags":{"type":"string","value":"z"}}}]}]}`})

	equal(t, string(testkit.Must(valueOf(t, "source: s", "t.n")).Value),
		`{"blocks":[{"inner":"x"},{"type":"string","value":"y"}],"dynamic":{"n":9007199254740993.10},`+
			`"tags":{"type":"string","value":"z"}}`)
}

func TestWhatIsSensitive(t *testing.T) {
	machine := resource("aws_instance.a", `{"id":"i","tags":{"k":"`+testkit.Canary+`","Name":"n"},
		"tags_all":{"k":"`+testkit.Canary+`"},"rules":[{"pw":"hunter2"}],"url":"pg://u:only-the-output@h"}`).
		Marking("tags", "k").Marking("rules", "an element of a set")
	state := testkit.DecodeObject(testkit.StateIn("4", machine))
	state["outputs"] = object{"pw": object{"value": "only-the-output", "sensitive": true}}
	inFolder(t, map[string]string{
		"s": testkit.Encode(state), "v3": smallEstate("3"), "types": testkit.Fixture("tofu-all-types.tfstate"),
		"v4 of 0.13": `{"version":4,"resources":[{"type":"t","name":"n","instances":[
			{"attributes":{"id":"i","token":"t"}}]}]}`,
	})

	for _, c := range []struct {
		why, source, address string
		want                 bool
	}{
		{"an attribute beside a mark", "s", "aws_instance.a.id", false},
		{"a key beside a mark", "s", "aws_instance.a.tags.Name", false},
		{"a marked key", "s", "aws_instance.a.tags.k", true},
		{"a map with a marked key", "s", "aws_instance.a.tags", true},
		{"a copy", "s", "aws_instance.a.tags_all.k", true},
		{"part of a set with a mark", "s", "aws_instance.a.rules[0].pw", true},
		{"a copy of a sensitive output", "s", "aws_instance.a.url", true},
		{"terraform_data's output", "types", "terraform_data.sens.output.l[1]", true},
		{"and its unmarked part", "types", "terraform_data.sens.output.l[0]", false},
		{"a whole instance", "types", "terraform_data.counted[0]", true},
		{"version 3", "v3", "aws_vpc.main.id", false},
		{"version 4 before marks", "v4 of 0.13", "t.n.id", false},
		{"and what is named as a secret there", "v4 of 0.13", "t.n.token", true},
	} {
		t.Run(c.why, func(t *testing.T) {
			equal(t, testkit.Must(valueOf(t, "source: "+c.source, c.address)).Sensitive, c.want)
		})
	}

	t.Run("a miss does not list a secret's keys", func(t *testing.T) {
		_, err := valueOf(t, "source: s", "aws_instance.a.tags.other")
		equal(t, fault.HintOf(err, fault.AsFlag), "")
	})
}

func TestSeveralStates(t *testing.T) {
	vpc := func(id string) string { return testkit.StateIn("4", resource("aws_vpc.main", `{"id":"`+id+`"}`)) }
	inFolder(t, map[string]string{
		"a": vpc("a"), "b": vpc("b"), "c": testkit.StateOf(nil), "printed": `{"x":{"value":1,"sensitive":false}}`,
	})

	for _, c := range []struct{ states, address, want string }{
		{"[a, c]", "aws_vpc.main.id", `"a"`},
		{"[a, net=b]", "aws_vpc.main.id", `"a"`},
		{"[a, net=b]", "net.aws_vpc.main.id", `"b"`},
		{"[a, data=b]", "data.aws_vpc.main.id", `"b"`},
	} {
		t.Run(c.states+" "+c.address, func(t *testing.T) {
			equal(t, string(testkit.Must(valueOf(t, "states: "+c.states, c.address)).Value), c.want)
		})
	}

	for _, c := range []struct {
		states, address, message string
		isDefaulted              bool
	}{
		{"[a, b]", "aws_vpc.main.id", "is in both a and b", false},
		{"[net=a]", "aws_vpc.main.id", "STATE.REFERENCE", false},
		{"[printed]", "aws_vpc.main.id", "has outputs, and no resources", false},
		{"[absent]", "aws_vpc.main.id", "no such file", false},
		{"[c, a, c]", "aws_vpc.main[0]", "takes no key", true},
		{"[a, net=c]", "net.aws_vpc.main.id", "c: no resource aws_vpc.main", true},
	} {
		t.Run(c.states+" misses "+c.address, func(t *testing.T) {
			_, err := valueOf(t, "states: "+c.states, c.address)
			testkit.Fails(t, err, nil, c.message)

			a, resolved := configured(t, "states: "+c.states)
			_, err = a.LookupResources(t.Context(), resolved, Terms{[]string{c.address}, json.RawMessage("1")})
			equal(t, err == nil, c.isDefaulted)
		})
	}
}

func TestAttributesAndRelease(t *testing.T) {
	inFolder(t, map[string]string{
		"aws": testkit.Fixture("terraform-aws-provider.tfstate"), "live/a.tfstate": smallEstate("4"),
		"live/b.tfstate": testkit.StateOf(object{"x": "y"}),
	})
	const aws = "source: aws\nattributes: {cidr: aws_vpc.main.cidr_block, pw: random_password.db.result}\n"
	vars := func(configText string) (Vars, error) {
		a, c := configured(t, configText)
		return a.Vars(t.Context(), c, ForAnsible)
	}

	for _, c := range []struct{ name, config, delivered, withheld string }{
		{"a marked one is withheld", aws, "bastion_ip cidr vpc_id", "db_password pw"},
		{"release selects nothing", aws + "release: pw", "bastion_ip cidr pw vpc_id", "db_password"},
		{"nor undoes a filter", aws + "release: pw\nonly: cidr", "cidr", ""},
		{"and loses to a refusal", aws + "release: pw\nonly: 'p*'\nsensitive: false", "", "pw"},
		{"a state needs no output", "source: live/a.tfstate\nattributes: [v=aws_vpc.main.id]", "v", ""},
		{
			"an entry's are its state's, before its prefix",
			"states: [{source: n=aws, attributes: {pw: random_password.db.result}, only: 'p*', release: pw, prefix: x_}]",
			"n.x_pw", "",
		},
		{"the call's are at the top", "source: 'live/*.tfstate'\nattributes: {v: a.aws_vpc.main.id}", "v b.x", ""},
		{
			"a pattern's are in each match that has them",
			"states: [{source: 'live/*.tfstate', attributes: {v: aws_vpc.main.id}}]", "a.v b.x", "",
		},
		{
			"a rule's variable is no miss outside an inventory",
			"source: aws\nonly: vpc_id\nrelease: pw\nhosts: [{resources: aws_instance, vars: {pw: password_data}}]",
			"vpc_id", "",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := testkit.Must(vars(c.config))
			equal(t, estatekit.Names(got.Delivered), c.delivered)
			equal(t, estatekit.Names(got.Withheld), c.withheld)
		})
	}

	for _, c := range []struct {
		config, message string
		kind            error
	}{
		{"source: aws\nattributes: {vpc_id: aws_vpc.main.id}", "has the name of an output", fault.ErrUsage},
		{"states: [{source: aws, attributes: {vpc_id: aws_vpc.main.id}}]", "has the name of an output", fault.ErrUsage},
		{"source: n=aws\nattributes: {n: n.aws_vpc.main.id}", "has the name of the state", fault.ErrUsage},
		{"source: aws\nattributes: {v: aws_vpc.other.id}", "attribute v: aws: no resource", outputs.ErrNoOutput},
		{aws + "release: db_pasword", `did you mean "db_password"`, outputs.ErrNoOutput},
		{aws + "release: 'db_*'", "a glob releases nothing", outputs.ErrNoOutput},
		{"states: [{source: aws, release: absent}]", `nothing named "absent"`, outputs.ErrNoOutput},
	} {
		t.Run(c.message, func(t *testing.T) {
			_, err := vars(c.config)
			testkit.Fails(t, err, c.kind, c.message)
		})
	}
}

func TestReadingFromAStoreStopsAtTheLastAddress(t *testing.T) {
	var instances []testkit.Instance
	for i := range 2000 {
		instances = append(instances, resource(fmt.Sprintf("t.n%d", i), `{"id":"`+testkit.Noise(600)+`"}`))
	}
	damaged := strings.Replace(testkit.StateIn("4", instances...), `"n1500"`, "damage", 1)
	source := "source: " + testkit.Serve(t, "http", testkit.Text(damaged)).URL + "/s\n"
	inFolder(t, nil)

	a, c := configured(t, source+"attributes: {x: t.n1000.id}")
	_, err := a.LookupResources(t.Context(), c, Terms{Texts: []string{"t.n3.id", "t.n1499.id"}})
	equal(t, err, nil)

	for _, more := range []string{"attributes: {x: t.n1501.id}", "verify: true"} {
		_, err = valueOf(t, source+more, "t.n3.id")
		testkit.Fails(t, err, nil, "invalid JSON")
	}
}
