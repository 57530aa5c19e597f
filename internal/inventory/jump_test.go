package inventory_test

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func network(bastionAddress string) string {
	return testkit.StateIn("4",
		resource("aws_instance.gate", `{"tags":{"Name":"bastion"},"public_ip":"`+bastionAddress+`","private_ip":"10.0.0.1"}`),
		resource("aws_instance.app", `{"tags":{"Name":"app"},"public_ip":"198.51.100.1","private_ip":"10.0.0.2"}`))
}

func TestJump(t *testing.T) {
	one := newEstate(t, map[string]string{"s": network("192.0.2.1")})
	for _, config := range []string{
		"source: s\njump: bastion", "source: s\njump: aws_instance.gate", "states: [{source: s, jump: bastion}]",
		"source: s\nhosts: [{resources: aws_instance, jump: bastion}]",
		"source: s\nhosts: [{resources: aws_instance, jump: null}, {resources: aws_instance.app, jump: bastion}]",
	} {
		found := one.list(config)
		equal(t, found.Addresses(), object{"bastion": "192.0.2.1", "app": "10.0.0.2"})
		equal(t, []any{found.Host("app")["tfout_jump"], found.Host("bastion")["tfout_jump"]}, []any{"bastion", nil})
	}

	equal(t, one.list("source: s\njump: bastion\naddress: public").Addresses()["app"], "198.51.100.1")
	equal(t, one.list("states: [{source: s, jump: null}]\njump: bastion"), one.list("source: s"))
	equal(t, one.list("source: s\njump: bastion\nhosts: [{resources: aws_instance, jump: null}]").Hosts(),
		one.list("source: s").Hosts())

	one.refuses("source: s\njump: bastoin", outputs.ErrNoOutput, `did you mean "bastion"`)
	one.refuses("source: s\nhosts: [{resources: '*.app', jump: bastion}, {resources: '*.gate', jump: app}]",
		fault.ErrUsage, "in a circle")
}

func TestEachGroupHasItsOwnJumpHost(t *testing.T) {
	two := newEstate(t, map[string]string{"prod": network("192.0.2.1"), "test": network("192.0.2.2")})
	found := two.list(`
jump: bastion
states: [{source: prod, name: a, group: prod}, {source: test, name: a, group: test}]`)

	jumps, controlPaths := object{}, object{}
	for _, group := range []string{"prod", "test"} {
		for name := range strings.FieldsSeq(found.Group(group)) {
			if jump, isBehind := found.Host(name)["tfout_jump"].(string); isBehind {
				jumps[group] = found.Addresses()[jump]
				controlPaths[found.Host(name)["tfout_route_id"].(string)] = true
			}
		}
	}
	equal(t, jumps, object{"prod": "192.0.2.1", "test": "192.0.2.2"})
	equal(t, len(controlPaths), 2)
}

func declaredPair(t *testing.T, bastion, app object) estate {
	declare := func(name string, variables object) testkit.Instance {
		return resource("ansible_host."+name, testkit.Encode(object{"name": name, "variables": variables}))
	}
	return oneState(t, declare("bastion", bastion), declare("app", app))
}

func TestAStateCannotAddToTheHopsCommand(t *testing.T) {
	for _, variable := range []string{"ansible_host", "ansible_user", "ansible_port", "ansible_ssh_user"} {
		for _, text := range []string{"-oProxyCommand=x", "a b", "a;b", "$(a)", "a\nHost *", "a%h", "a'b", "{{ a }}"} {
			declaredPair(t, object{variable: text}, nil).refuses("source: s\njump: bastion", nil, `of host "bastion"`)

			built := testkit.Must(declaredPair(t, nil, object{variable: text}).build("source: s"))
			_, err := built.SSHConfig()
			testkit.Fails(t, err, nil, `of host "app"`)
		}
	}
	declaredPair(t, nil, object{"ansible_host": "a;b"}).refuses("source: s\njump: bastion", nil, `of host "app"`)
}

func TestAHostsOwnSSHArgumentsAreKept(t *testing.T) {
	own := object{"ansible_ssh_common_args": "-o A=1", "ansible_ssh_extra_args": "-o B=2"}
	app := declaredPair(t, nil, own).list("source: s\njump: bastion").Host("app")

	equal(t, []any{app["ansible_ssh_common_args"], app["tfout_own_ssh_extra_args"]}, []any{"-o A=1", "-o B=2"})
	testkit.Has(t, app["ansible_ssh_extra_args"].(string), "{{ tfout_own_ssh_extra_args ")
}

func TestSSHConfig(t *testing.T) {
	built := testkit.Must(newEstate(t, map[string]string{"s": network("192.0.2.1")}).build(`
source: s
jump: bastion
hosts:
  - {resources: aws_instance, set: {ansible_private_key_file: "~/my keys/100%"}}
  - {resources: aws_instance.gate, set: {ansible_user: admin, ansible_port: 2222}}`))

	testkit.Has(t, string(testkit.Must(built.SSHConfig())),
		"Host app\n  HostName 10.0.0.2\n  IdentityFile \"~/my keys/100%%\"\n  ProxyJump bastion\n  ControlPath ",
		"Host bastion\n  HostName 192.0.2.1\n  User admin\n  Port 2222\n")

	windows := object{"ansible_connection": "winrm"}
	_, err := testkit.Must(declaredPair(t, windows, windows).build("source: s")).SSHConfig()
	testkit.Fails(t, err, outputs.ErrNoOutput, "no host is reached over SSH")
}
