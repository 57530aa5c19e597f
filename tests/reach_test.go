//go:build linux

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// twoNetworks has a real sshd at innerAddress in each of two private networks, called blue and green.
type twoNetworks struct {
	*box
	// gates has the port of each network's bastion, and hostKeys the public key of its inner host.
	gates, hostKeys map[string]string
}

// standIn takes the place of aws and gcloud. It accepts only the documented arguments, and relays to that machine's
// network.
const standIn = `#!/bin/sh
relay() {
  exec ssh -F none -i %[1]s -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no -q \
    -p $1 -W %[2]s gate@127.0.0.1
}
for network in blue:%[3]s green:%[4]s; do
  name=${network%%:*}
  case "${0##*/} $*" in
    "aws ssm start-session --target i-$name --region eu-west-1 --document-name AWS-StartSSHSession "\
"--parameters portNumber=2222 --profile prod" | \
    "aws ec2-instance-connect open-tunnel --instance-id i-$name --remote-port 2222 --region eu-west-1" | \
    "gcloud compute start-iap-tunnel $name 2222 --listen-on-stdin --zone=europe-west1-b --project=acme")
      relay ${network#*:}
  esac
done
echo "unexpected arguments: $*" >&2
exit 2`

func (b *box) withTwoNetworks() twoNetworks {
	b = b.onPath(filepath.Dir(tool(b.t, "shells/bin/ssh"))).onPath(b.path("bin"))
	b.sh("ssh-keygen -q -t ed25519 -N '' -f key; tfout install").ok()

	n := twoNetworks{gates: map[string]string{}, hostKeys: map[string]string{}}
	for _, name := range []string{"blue", "green"} {
		n.gates[name] = b.in(name).privateNetwork(b.read("key.pub"), b.read("key.pub"))
		n.hostKeys[name] = strings.TrimSpace(b.read(name + "/app.hostkey.pub"))
	}
	for _, program := range []string{"aws", "gcloud"} {
		b.write("bin/"+program,
			fmt.Sprintf(standIn, b.path("key"), innerAddress+":"+innerPort, n.gates["blue"], n.gates["green"]))
	}

	// Connections are shared, as by default. The box's own path is too long to hold a socket.
	n.box = b.with("ANSIBLE_SSH_CONTROL_PATH_DIR="+must(os.MkdirTemp(scratch, "")),
		"ANSIBLE_PRIVATE_KEY_FILE="+b.path("key"))
	return n.withSSHArguments("-o ControlMaster=auto -o ControlPersist=3s")
}

func (n twoNetworks) withSSHArguments(arguments string) twoNetworks {
	n.box = n.with("ANSIBLE_SSH_ARGS=" + arguments +
		" -F none -o BatchMode=yes -o UserKnownHostsFile=" + n.path("known_hosts"))
	return n
}

// machine is the inner host of a network, on AWS or on Google.
func (n twoNetworks) machine(resourceType, network, id string) testkit.Instance {
	return resource(resourceType+"."+network, encode(object{
		"id": id, "instance_id": id, "name": network, "zone": "europe-west1-b", "project": "acme",
		"arn": "arn:aws:ec2:eu-west-1:1:instance/" + id, "tags": object{"Name": network, "Key": n.hostKeys[network]},
	}))
}

// configure takes further keys for the file, and for its one rule.
func (n twoNetworks) configure(keys, ruleKeys string, machines ...testkit.Instance) {
	n.write("s", stateIn("4", machines...))
	n.write("tfout.yml", fmt.Sprintf("plugin: tfout.state.inventory\nsource: s\n%s\nhosts: [{resources: '*', "+
		"set: {ansible_host: %s, ansible_port: %s, ansible_user: app}, %s}]", keys, innerAddress, innerPort, ruleKeys))
}

// whereAmI prints each host's home, which is in its own network's folder.
const whereAmI = "ansible all -i tfout.yml -f 1 -m raw " +
	"-a 'echo {{ inventory_hostname }} is in $(basename $(dirname $HOME))'"

func TestTunnelsReachTwoHostsThatShareAnAddress(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		n := b.withTwoNetworks()
		for via, resourceType := range map[string]string{
			"{type: ssm, profile: prod}": "aws_instance", "instance-connect": "aws_instance", "iap": "google_compute_instance",
		} {
			n.configure("host_keys: by_machine\nvia: "+via, "",
				n.machine(resourceType, "blue", "i-blue"), n.machine(resourceType, "green", "i-green"))
			n.sh(whereAmI).ok().has("blue is in blue", "green is in green")

			n.sh(`tfout inventory --format ssh-config -o ssh.cfg; for host in blue green; do
				ssh -F ssh.cfg -i key -o UserKnownHostsFile=known_hosts -o ControlPath=none $host "echo $host at \$HOME"; done`).
				ok().has("blue at "+n.path("blue"), "green at "+n.path("green"))
		}

		n.sh("ansible green -m copy -a 'content=x dest=~/copied' -i " + binary + "; test -e green/network/copied").ok()
	})
}

func TestAClashWithTheRouteFailsThatHostAlone(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		n := b.withTwoNetworks()
		n.configure("host_keys: by_machine\nvia: instance-connect", "",
			n.machine("aws_instance", "blue", "i-blue"), n.machine("aws_instance", "green", "i-green"))

		for own, message := range map[string]string{
			"ansible_ssh_extra_args: -C":                            "replaces the route",
			"ansible_ssh_common_args: -o ControlPath=/tmp/%h-%p-%r": "have ControlPath",
		} {
			n.write("host_vars/blue.yml", own)
			n.sh(whereAmI).has(message, "green is in green").lacks("blue is in", "UNREACHABLE")
		}

		n.write("group_vars/all.yml", "ansible_sftp_extra_args: -C")
		n.sh(whereAmI).has("replaces the route").lacks("green is in", "UNREACHABLE")
	})
}

func TestHostKeys(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		// A connection that is still open skips the check.
		n := b.withTwoNetworks().withSSHArguments("")
		// The jump host is outside the inventory, and decides which of the two servers has the address.
		through := func(network string) string { return "\njump: gate@127.0.0.1:" + n.gates[network] }
		for name, port := range n.gates {
			n.sh(fmt.Sprintf(`echo "[127.0.0.1]:%s $(cat %s/gate.hostkey.pub)" >>known_hosts`, port, name)).ok()
		}

		n.configure("host_keys: by_machine"+through("blue"), "", n.machine("aws_instance", "blue", "i-old"))
		n.sh(whereAmI).ok().has("blue is in blue")

		t.Log("the same machine with another key is refused")
		n.configure("host_keys: by_machine"+through("green"), "", n.machine("aws_instance", "blue", "i-old"))
		n.sh(whereAmI).has("UNREACHABLE", "HAS CHANGED")

		t.Log("its replacement is accepted, and no entry is removed")
		n.configure("host_keys: by_machine"+through("green"), "", n.machine("aws_instance", "blue", "i-new"))
		n.sh(whereAmI).ok().has("blue is in green")
		known := n.read("known_hosts")
		testkit.Has(t, known, "aws_instance.i-old ", "aws_instance.i-new ")

		t.Log("a pinned key needs no entry")
		n.configure(through("blue"), "host_key: tags.Key", n.machine("aws_instance", "blue", "i-1"))
		n.sh(whereAmI).ok().has("blue is in blue")
		equal(t, n.read("known_hosts"), known)

		t.Log("and it holds where the user's settings are lax")
		lax := n.withSSHArguments("-o StrictHostKeyChecking=no").with("ANSIBLE_HOST_KEY_CHECKING=false")
		lax.sh(whereAmI).ok().has("blue is in blue")
		n.configure(through("green"), "host_key: tags.Key", n.machine("aws_instance", "blue", "i-1"))
		lax.sh(whereAmI).has("UNREACHABLE", "not the key that the state has")

		n.configure("via: instance-connect", "host_key: tags.Key", n.machine("aws_instance", "blue", "i-green"))
		n.sh("tfout inventory --format ssh-config -o ssh.cfg; ssh -F ssh.cfg -i key -o StrictHostKeyChecking=no " +
			"-o UserKnownHostsFile=/dev/null -o ControlPath=none blue echo in").has("not the key that the state has")
	})
}

func TestAJumpHostsOwnKeyIsPinned(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		n := b.withTwoNetworks().withSSHArguments("-o StrictHostKeyChecking=no")
		n.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s\njump: gate\nhosts: [{output: nodes, host_key: key}]")
		pinning := func(network string) *box {
			n.write("s", stateOf(object{"nodes": object{
				"gate": object{
					"ip": "127.0.0.1:" + n.gates["blue"], "ansible_user": "gate", "key": n.read(network + "/gate.hostkey.pub"),
				},
				"inner": object{"ip": innerAddress + ":" + innerPort, "ansible_user": "app", "key": n.hostKeys["blue"]},
			}}))
			return n.box
		}

		pinning("blue").sh(whereAmI + " -l inner").ok().has("inner is in blue")
		pinning("green").sh(whereAmI+" -l inner").has("UNREACHABLE", "not the key that the state has")
	})
}
