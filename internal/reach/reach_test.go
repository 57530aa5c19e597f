package reach

import (
	"strings"
	"testing"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/config/hostrule"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/testkit"
)

const publicKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

var (
	shared  = &estate.State{}
	prod    = &estate.State{Entry: estate.Entry{Group: "prod"}}
	staging = &estate.State{Entry: estate.Entry{Group: "staging"}}
)

// host takes a name such as gate or prod_gate, whose last word is the host's own name.
func host(name string, state *estate.State, jump string) Host {
	return Host{Name: name, OwnName: name[strings.LastIndex(name, "_")+1:], Origin: "vm." + name, State: state, Jump: jump}
}

// inventoryOf gives every host one address, as separate networks may.
func inventoryOf(hosts ...Host) ansible.Inventory {
	inventory := ansible.Inventory{Hosts: map[string]ansible.Vars{}, Groups: map[string]*ansible.Group{"tfout": {}}}
	for _, h := range hosts {
		inventory.Hosts[h.Name] = ansible.Vars{"ansible_host": jsonvalue.Quote("10.0.0.1")}
		inventory.Groups["tfout"].Hosts = append(inventory.Groups["tfout"].Hosts, h.Name)
	}
	return inventory
}

func find(hosts ...Host) (Routes, error) { return Find(inventoryOf(hosts...), hosts) }

func TestTheNearestJumpHostIsTaken(t *testing.T) {
	routes := testkit.Must(find(
		host("gate", shared, ""), host("prod_gate", prod, ""),
		host("prod_web", prod, "gate"), host("staging_web", staging, "gate"),
	))

	testkit.Equal(t, testkit.KeysOf(routes), []string{"prod_web", "staging_web"})
	testkit.Equal(t, routes["prod_web"].Through, "prod_gate")
	testkit.Equal(t, routes["staging_web"].Through, "gate")
	if routes["prod_web"].id == routes["staging_web"].id {
		t.Error("two hosts with one address share a connection")
	}
}

func TestJumpsThatLeadNowhere(t *testing.T) {
	for message, hosts := range map[string][]Host{
		"not a host of group staging": {host("gate", prod, ""), host("web", staging, "gate")},
		"could be":                    {host("a_gate", prod, ""), host("b_gate", prod, ""), host("web", prod, "gate")},
		"circle: a, b, a":             {host("a", prod, "b"), host("b", prod, "a")},
		"USER@HOST:PORT":              {host("web", prod, "me@gate.example.com;id")},
	} {
		_, err := find(hosts...)
		testkit.Fails(t, err, nil, message)
	}
}

func TestTunnelCommands(t *testing.T) {
	instance := Target{Type: "aws_instance", ID: "i-0abc", Region: "eu-west-1"}
	google := Target{Type: "google_compute_instance", Name: "web", Zone: "europe-west1-b", Project: "shop"}
	command := func(kind string, target Target) (string, error) {
		return tunnelCommand(Host{Name: "web", State: prod, Via: estate.Via{Type: kind}, Target: target})
	}

	testkit.Equal(t, testkit.Must(command(hostrule.SSM, instance)), "aws ssm start-session --target i-0abc "+
		"--region eu-west-1 --document-name AWS-StartSSHSession --parameters portNumber=%p")
	testkit.Equal(t, testkit.Must(command(hostrule.IAP, google)),
		"gcloud compute start-iap-tunnel web %p --listen-on-stdin --zone=europe-west1-b --project=shop")

	_, err := command(hostrule.SSM, google)
	testkit.Fails(t, err, nil, "does not lead to")
	_, err = command(hostrule.SSM, Target{ID: "i-0abc; id"})
	testkit.Fails(t, err, nil, "the id of host", "is not one that ssm takes")
	_, err = command(hostrule.IAP, Target{Name: "web", Zone: "europe-west1-b"})
	testkit.Fails(t, err, nil, "the project of host", "is not in the state")
}

func TestKeyOptions(t *testing.T) {
	testkit.Equal(t, testkit.Must(keyOptions(Host{Machine: "I-1"})),
		[]string{"HostKeyAlias=i-1", "StrictHostKeyChecking=accept-new"})
	testkit.Has(t, testkit.Must(keyOptions(Host{Machine: "a b"}))[0], "HostKeyAlias=tfout.")

	pinned := strings.Join(testkit.Must(keyOptions(Host{Key: publicKey + " $(id)", Machine: "i-1"})), "\n")
	testkit.Has(t, pinned, publicKey, "StrictHostKeyChecking=yes")
	if strings.Contains(pinned, "$(id)") {
		t.Error("the key's comment is in the command")
	}

	_, err := keyOptions(Host{Name: "web", State: prod, Key: "a fingerprint"})
	testkit.Fails(t, err, nil, "is not a public key")
}

func TestRoutesAsVariables(t *testing.T) {
	hosts := []Host{host("gate", prod, ""), host("web", prod, "gate"), host("db", prod, "me@gate.example.com:2222")}
	inventory := inventoryOf(hosts...)
	inventory.Hosts["web"]["ansible_ssh_extra_args"] = jsonvalue.Quote("-C")

	routed := testkit.Must(Find(inventory, hosts)).AddTo(inventory)

	testkit.Equal(t, len(routed.Groups[Group].Hosts), 2)
	testkit.Equal(t, testkit.KeysOf(routed.Templates["gate"]), []string{varHop})
	testkit.Equal(t, jsonvalue.Text(routed.Hosts["web"][varJump]), "gate")
	testkit.Equal(t, jsonvalue.Text(routed.Hosts["web"]["tfout_own_ssh_extra_args"]), "-C")
	testkit.Equal(t, jsonvalue.Text(routed.Hosts["db"]["tfout_jump_login"]), "-l me -p 2222 -- gate.example.com")
}

func TestRoutesAsSSHConfig(t *testing.T) {
	hosts := []Host{host("gate", prod, ""), host("web", prod, "gate")}
	config := func(arguments string) (string, error) {
		inventory := inventoryOf(hosts...)
		inventory.Groups["tfout"].Vars = ansible.Vars{"ansible_user": jsonvalue.Quote("deploy")}
		inventory.Hosts["web"]["ansible_ssh_common_args"] = jsonvalue.Quote(arguments)
		file, err := testkit.Must(Find(inventory, hosts)).SSHConfig(inventory)
		return string(file), err
	}

	testkit.Has(t, testkit.Must(config(`-A -o "ConnectTimeout 5"`)),
		"Host web\n  HostName 10.0.0.1\n  User deploy\n  ProxyJump gate\n", "  ForwardAgent yes\n  ConnectTimeout 5\n")

	_, err := config("-J other")
	testkit.Fails(t, err, nil, "has a proxy in its own SSH arguments")
	_, err = config("-o Include=/etc/passwd")
	testkit.Fails(t, err, nil, "cannot hold")
}

// Python's shlex.split, which Ansible uses, gives these words.
func TestArgumentsAreSplitAsAnsibleDoes(t *testing.T) {
	for text, want := range map[string][]string{
		`-o "A=\d \" \\" 'B=\n' C\ \d`: {"-o", `A=\d " \`, `B=\n`, "C d"},
		"a#b #c;d|e\t''\r\n`f g`":      {"a#b", "#c;d|e", "", "`f", "g`"},
		"no\u00a0break":                {"no\u00a0break"},
	} {
		words, isClosed := splitWords(text)
		testkit.Equal(t, []any{words, isClosed}, []any{want, true})
	}

	for _, text := range []string{`"a`, `'a`, `a\`} {
		if _, isClosed := splitWords(text); isClosed {
			t.Errorf("%s counts as closed", text)
		}
	}
}
