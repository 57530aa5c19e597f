package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

const tunnelled = `{"id":"i-1","arn":"arn:aws:ec2:us-west-2:1:instance/i-1","tags":{"Name":"a"}}`

func (e estate) sshConfig(config string) string {
	e.t.Helper()
	return string(testkit.Must(testkit.Must(e.build(config)).SSHConfig()))
}

func TestATunnelNeedsNoAddress(t *testing.T) {
	state := oneState(t, resource("aws_instance.a", tunnelled))
	for _, config := range []string{
		"source: s\nvia: ssm", "states: [{source: s, via: ssm}]\njump: other",
		"source: s\njump: other\nhosts: [{resources: aws_instance, via: ssm}]",
	} {
		testkit.Has(t, state.sshConfig(config), "ProxyCommand aws ssm start-session --target i-1 --region us-west-2 ")
	}
	state.refuses("source: s\nvia: iap", nil, `iap does not lead to host "a"`)
	state.refuses("source: s\nvia: bastion", fault.ErrUsage, "one of ssm")
}

func TestATunnelLeadsToTheJumpHostAlone(t *testing.T) {
	file := oneState(t, resource("aws_instance.a", tunnelled), webServer("10.0.0.1")).
		sshConfig("source: s\nvia: ssm\njump: a")
	equal(t, []int{strings.Count(file, "ProxyCommand"), strings.Count(file, "ProxyJump a\n")}, []int{1, 1})
}

func TestAStateCannotAddToATunnelsCommand(t *testing.T) {
	for _, text := range []string{"-x", "a b", "a;b", "$(a)", "i-1\nHost *", "a%h", "a'b", "{{ a }}"} {
		for _, c := range [][3]string{
			{"aws_instance", "ssm", "id"}, {"aws_instance", "instance-connect", "region"},
			{"google_compute_instance", "iap", "name"}, {"google_compute_instance", "iap", "zone"},
			{"google_compute_instance", "iap", "project"},
		} {
			attributes := object{"id": "i-1", "region": "eu-west-1", "name": "a", "zone": "us-east1-b", "project": "p"}
			attributes[c[2]] = text
			oneState(t, resource(c[0]+".a", testkit.Encode(attributes))).
				refuses("source: s\nvia: "+c[1], nil, "the "+c[2]+" of host", c[0]+".a")
		}
	}
}

func TestAJumpHostOutsideTheInventory(t *testing.T) {
	state := oneState(t, webServer("10.0.0.1"))
	for _, jump := range []string{"ops@gate.example.com:2222", "gate.example.com", "ops@gate", "[2001:db8::1]:22"} {
		testkit.Has(t, state.sshConfig("source: s\njump: '"+jump+"'"), "ProxyJump "+jump+"\n")
	}
	for _, jump := range []string{"-oa=b.c", "a;b@gate", "gate.example.com:x"} {
		state.refuses("source: s\njump: '"+jump+"'", fault.ErrUsage, "USER@HOST:PORT")
	}
	state.refuses("source: s\njump: aws_instance.gaet", outputs.ErrNoOutput, "is not a host")
}

func TestAHostKeyMustBeThere(t *testing.T) {
	const rule = "source: s\nhosts: [{resources: aws_instance, host_key: %s}]"
	state := oneState(t, webServer("10.0.0.1"))
	state.refuses(fmt.Sprintf(rule, "tags.Key"), nil, "has no host key at tags.Key")
	state.refuses(fmt.Sprintf(rule, "instance_type"), nil, "is not a public key")
	state.refuses(fmt.Sprintf(rule, "tags.Token"), nil, "is marked sensitive")
}

func TestSSHConfigKeepsAHostsOwnOptions(t *testing.T) {
	const rule = "source: s\nhosts:\n- resources: aws_instance\n  set:\n    ansible_ssh_common_args: "
	state := oneState(t, webServer("10.0.0.1"))
	testkit.Has(t, state.sshConfig(rule+`-o ProxyCommand="ssh -W %h:%p 'a b'" -C -o'User me'`),
		"  ProxyCommand ssh -W %h:%p 'a b'\n  Compression yes\n  User me\n", "ControlPath")

	for _, arguments := range []string{"-F other", "-o 'Match exec=x'", "-o 'A=b", "-o A={{ b }}"} {
		_, err := testkit.Must(state.build(rule + arguments)).SSHConfig()
		testkit.Fails(t, err, nil, `host "web"`)
	}
}
