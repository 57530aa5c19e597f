package secrets

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/ref"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/estatekit"
	"github.com/tfout/tfout/outputs"
)

var named, resource = estatekit.Named, testkit.Resource

// secretOutputs names those of the last state.
func secretOutputs(states ...*estate.State) string {
	NewJudge(states)
	isPublic := func(value *estate.Value) bool { return !value.IsSecret() }
	return estatekit.Names(slices.DeleteFunc(slices.Clone(states[len(states)-1].Values), isPublic))
}

func TestCopiesInAnotherStatesOutputs(t *testing.T) {
	for _, c := range []struct {
		name, original, value string
		isSecret              bool
	}{
		{"the same name and value, however short", `!x=1`, `1`, true},
		{"the same name and another value", `!x=1`, `2`, false},
		{"another name and a short value", `!y="1234567"`, `"1234567"`, false},
		{"from eight characters", `!y="12345678"`, `"mysql -p12345678"`, true},
		{"eight bytes are not eight characters", `!y="éééé"`, `"éééé"`, false},
		{"deep in a value", `!y="12345678"`, `{"a":[{"b":"12345678"}]}`, true},
		{"as a key", `!y="12345678"`, `{"12345678":true}`, true},
		{"in JSON text", `!y="a\"b<c\\d\ne1"`, `"{\"p\":\"a\\\"b\\u003cc\\\\d\\ne1\"}"`, true},
		{"indented", `!y="line one\nline two\n"`, `"k: |\n    line one\n    line two"`, true},
		{"in a URL", `!y="p@ss/word+1"`, `"pg://u:p%40ss%2Fword%2B1@h"`, true},
		{"only its end", `!y="the-whole-secret"`, `"whole-secret"`, false},

		{"a password in an object", `!y={"password":"12345678","env":"production"}`, `"12345678"`, true},
		{"and not what is beside it", `!y={"password":"12345678","env":"production"}`, `"production"`, false},
		{
			"even if the object is named as a secret",
			`!secret={"dbPassword":"12345678","env":"production"}`, `"production"`, false,
		},
		{"a map of passwords", `!user_passwords={"ann":"12345678"}`, `"12345678"`, true},
		{"a list of tokens", `!y={"API-TOKENS":["12345678"]}`, `"12345678"`, true},
		{"a list of other things", `!zones=["eu-west-1a"]`, `"eu-west-1a"`, false},
		{"a number", `!y=123456789`, `"123456789"`, false},

		{"an address", `!y="10.0.0.1"`, `"ssh 10.0.0.1."`, true},
		{"a longer address", `!y="10.0.0.1"`, `["10.0.0.12","110.0.0.1"]`, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			testkit.Equal(t, secretOutputs(named("a", c.original), named("b", "x="+c.value)) != "", c.isSecret)
		})
	}
}

func TestAStatesOwnOutputsAreAsTerraformHasThem(t *testing.T) {
	own := func() *estate.State { return named("b", `!pw="12345678"`, `url="pg://12345678"`) }
	testkit.Equal(t, secretOutputs(own()), "b.pw")
	testkit.Equal(t, secretOutputs(named("a", "other=1"), own()), "b.pw")
	testkit.Equal(t, secretOutputs(own(), own()), "b.pw")
	testkit.Equal(t, secretOutputs(own(), named("a", `!pw="12345678"`), own()), "b.pw b.url")
}

func TestAnOutputIsSecretByNameOnlyIfAnsibleTakesItForACredential(t *testing.T) {
	state := named("", `ansible_ssh_pass="p"`, `ansible_become_password=""`, `db_password="p"`, `ansible_ask_pass=true`,
		`ansible_ssh_private_key_file="f"`, `hosts=[{"ansible_password":"p"}]`, `pin={"ansible_password":1234}`)
	testkit.Equal(t, secretOutputs(state), "ansible_ssh_pass hosts pin")
}

func TestACopySaysWhichSecretItHolds(t *testing.T) {
	consumer := named("app", `url="pg://12345678"`)
	NewJudge([]*estate.State{named("db", `!pw="12345678"`), consumer})
	testkit.Equal(t, Describe(consumer.Values[0]), "app.url (it holds the secret db.pw)")
}

func TestTexts(t *testing.T) {
	state := named(
		"",
		`!db={"host":"h","password":"p"}`,
		`!key="k"`,
		`node={"ip":"i","ansible_password":"a"}`,
		`plain="x"`,
	)
	NewJudge([]*estate.State{state})

	var texts []string
	for _, value := range state.Values {
		texts = append(texts, Texts(value)...)
	}
	testkit.Equal(t, texts, []string{"p", "k", "a"})
}

// keeper keeps one attribute of each instance, as a finder does.
type keeper struct {
	attribute string
	kept      map[string]estate.Instance
}

func (*keeper) Want(_, _ string) bool { return true }
func (*keeper) Passed(string) bool    { return false }

func (k *keeper) Visit(resource outputs.Resource) error {
	k.kept[resource.Address] = Keep(resource, map[string]bool{k.attribute: true})
	return nil
}

func causeAt(state, text string) estate.Cause {
	address := testkit.Must(ref.ParseAddress(text))
	k := &keeper{address.Path[0].Key, map[string]estate.Instance{}}
	judge := NewJudge([]*estate.State{estatekit.Read(estate.Entry{}, state, k)})

	attributes := judge.Instance(k.kept[address.Instance()])
	if len(attributes.Whole().Find(address.Path)) == 0 {
		panic("the state has no " + text)
	}
	return Part(attributes, address.Path).Reason().Cause
}

func TestAttributes(t *testing.T) {
	state := strings.Replace(testkit.StateIn(
		"4",
		resource("random_password.a", `{"result":"r","length":1}`),
		resource("data.tls_public_key.a", `{"private_key_openssh":"k","public_key_openssh":"p"}`),
		resource("azurerm_virtual_machine.a",
			`{"os_profile":[{"admin_password":"12345678","admin_username":"u"}],"tags":{"Note":"pw 12345678"}}`),
		resource("aws_instance.a", `{"metadata_options":[{"http_tokens":"required"}],"user_data":"x output-secret",
			"tags":{"Token":"t","Own":"s","Stage":"production"},"tags_all":{"Own":"s","Other":"s"},"id":"production-1"}`).
			Marking("tags", "Own"),
		resource(
			"aws_instance.b",
			`{"tags":{"Stage":"production"},"id":"production-1","user_data":"12345678"}`,
		).Marking(
			"tags",
		),
		resource("acme_vm.a", `{"api_token":"t","token_ttl":"1","use_token":true,"password":"","cipassword":"c",
			"init":[{"user":[{"password":"nested-secret"}]}],"description":"NESTED-SECRET","set":["a"],"none":null}`).
			Marking("set", "a").Marking("none"),
		resource("terraform_data.a", `{"input":{"a":1,"b":2},"output":{"a":1,"b":2}}`).Marking("input", "a"),
		resource("data.terraform_remote_state.a", `{"backend":"s3","outputs":{"a":"x"},"config":{"b":"y"}}`),
		resource("data.tfe_outputs.a", `{"values":{"a":"x"},"nonsensitive_values":{"token":"x"}}`),
		resource("ansible_host.a", `{"variables":{"ansible_ssh_pass":"p","db_password":"q"}}`),
	), `"outputs":{}`, `"outputs":{"pw":{"value":"output-secret","sensitive":true}}`, 1)

	for cause, addresses := range map[estate.Cause]string{
		estate.MarkedByTerraform: "aws_instance.a.tags.Own acme_vm.a.set terraform_data.a.output.a",
		estate.MarkedByProvider: `random_password.a.result data.tls_public_key.a.private_key_openssh
			azurerm_virtual_machine.a.os_profile[0].admin_password data.terraform_remote_state.a.outputs.a
			data.terraform_remote_state.a.config data.tfe_outputs.a.values`,
		estate.NamedAsSecret: `acme_vm.a.api_token acme_vm.a.cipassword acme_vm.a.init
			ansible_host.a.variables.ansible_ssh_pass`,
		estate.Copy: `azurerm_virtual_machine.a.tags.Note aws_instance.a.user_data aws_instance.a.tags_all.Own
			acme_vm.a.description`,
		estate.NotSecret: `random_password.a.length data.tls_public_key.a.public_key_openssh
			azurerm_virtual_machine.a.os_profile[0].admin_username aws_instance.a.metadata_options
			aws_instance.a.tags.Token aws_instance.a.tags_all.Other aws_instance.a.id aws_instance.b.id
			aws_instance.b.user_data acme_vm.a.token_ttl acme_vm.a.use_token acme_vm.a.password acme_vm.a.none
			terraform_data.a.output.b data.terraform_remote_state.a.backend data.tfe_outputs.a.nonsensitive_values
			ansible_host.a.variables.db_password`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			t.Run(address, func(t *testing.T) { testkit.Equal(t, causeAt(state, address), cause) })
		}
	}
}

func TestTheTableHasEveryProviderThatIsPinned(t *testing.T) {
	script := string(testkit.Must(os.ReadFile("../../scripts/tools.sh")))
	_, pins, _ := strings.Cut(script, "local pins=(")
	pins, _, _ = strings.Cut(pins, ")")

	for pin := range strings.FieldsSeq(pins) {
		testkit.Has(t, providerTable, "# "+strings.Replace(pin, "=", " ", 1)+"\n")
	}
	testkit.Equal(t, strings.Count(providerTable, "# "), len(strings.Fields(pins)))
}

// Keys of one kind end alike, which is the worst case for a search by tails.
func BenchmarkSearchAmongSecrets(b *testing.B) {
	for _, count := range []int{10, 10_000} {
		var known *originals
		for i := range count {
			known = known.with(fmt.Sprintf("-----BEGIN KEY-----\n%07d\n-----END KEY-----", i), original{name: "key"})
		}
		known = known.compiled()

		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				known.find("-----BEGIN KEY-----\nanother\n-----END KEY-----", nil)
			}
		})
	}
}

func BenchmarkJudgeAnOutput(b *testing.B) {
	judge, value := NewJudge(nil), &estate.Value{OwnName: "subnets", JSON: []byte(`["10.0.0.0/24","10.0.1.0/24"]`)}
	for b.Loop() {
		judge.output(value)
	}
}
