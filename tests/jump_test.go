//go:build linux

package tests

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// innerAddress has a server only inside the private network. Outside it, the address is on loopback and refuses.
const innerAddress, innerPort = "127.0.0.9", "2222"

// privateNetwork starts two sshd in a network namespace, and returns the one port that leads into it. The bastion
// admits only the user gate, and the inner host only app.
func (b *box) privateNetwork(gateKey, appKey string) (bastionPort string) {
	program, dir := tool(b.t, "shells/bin/sshd"), b.path("network")
	b.withNamespaces()
	tool(b.t, "/bin/ip")

	users := "sshd:x:65533:65534::/:/bin/false\n"
	for user, key := range map[string]string{"gate": gateKey, "app": appKey} {
		users += fmt.Sprintf("%s:x:%d:%d::%s:/bin/sh\n", user, os.Getuid(), os.Getgid(), dir)
		b.run(tool(b.t, "shells/bin/ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", b.path(user+".hostkey")).ok()
		b.write("network/"+user, fmt.Sprintf("ListenAddress %s:%s\nHostKey %s\nAuthorizedKeysFile %s\nAllowUsers %s\n"+
			"StrictModes no\nPidFile %s/pid\nPasswordAuthentication no\nSubsystem sftp internal-sftp\nPerSourcePenalties no\n",
			innerAddress, innerPort, b.path(user+".hostkey"), b.write(user+".pub", key), user, dir))
	}
	b.write("network/passwd", users)

	create, enter := []string{"--net", "--mount"}, []string{"--net", "--mount"}
	if os.Geteuid() != 0 {
		create = append(create, "--map-current-user", "--keep-caps")
		enter = append(enter, "--user", "--preserve-credentials")
	}
	const view = `ip link set lo up; mount --bind passwd /etc/passwd
		mount -t tmpfs -o mode=755 none /var; mkdir /var/empty; exec "$@"`
	inner := daemon("unshare", append(create, "sh", "-ec", view, "sh", program, "-D", "-e", "-f", dir+"/app")...)
	check(launch(dir, inner, func() error { _, err := os.Stat(dir + "/pid"); return err }))

	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	b.t.Cleanup(func() { _ = listener.Close() })
	enter = append(enter, "--target", strconv.Itoa(inner.Process.Pid), program, "-i", "-f", dir+"/gate")
	go serveAsInetd(listener, "nsenter", enter...)

	_, bastionPort, _ = net.SplitHostPort(listener.Addr().String())
	return bastionPort
}

func serveAsInetd(listener net.Listener, program string, args ...string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}

		socket, server := must(client.(*net.TCPConn).File()), daemon(program, args...)
		server.Stdin, server.Stdout = socket, socket
		go func() {
			_ = server.Run()
			_, _ = socket.Close(), client.Close()
		}()
	}
}

const keysFromTerraform = `
resource "tls_private_key" "gate" { algorithm = "ED25519" }
resource "tls_private_key" "app" { algorithm = "RSA" }
variable "port" { default = 0 }

output "gate_public" { value = tls_private_key.gate.public_key_openssh }
output "app_public" { value = tls_private_key.app.public_key_openssh }
output "gate_key" {
  value     = tls_private_key.gate.private_key_openssh
  sensitive = true
}
output "app_key" {
  value     = tls_private_key.app.private_key_pem
  sensitive = true
}
output "nodes" {
  value = {
    bastion = { ip = "127.0.0.1", ansible_port = var.port, ansible_user = "gate" }
    inner   = { ip = "` + innerAddress + `", ansible_port = ` + innerPort + `, ansible_user = "app" }
  }
}`

// behindABastion applies the keys and starts the network. known_hosts has both hosts, and ssh reads no other file.
func (b *box) behindABastion() *box {
	b = b.withTerraform().onPath(filepath.Dir(tool(b.t, "shells/bin/ssh")))
	// The box's own path is too long to hold a socket.
	b = b.with("TMPDIR=" + must(os.MkdirTemp(scratch, "")))
	b.write("infra/main.tf", keysFromTerraform)
	infra := b.in("infra")
	infra.sh("terraform init -plugin-dir " + tool(b.t, "terraform/plugins") + "; terraform apply -auto-approve").ok()

	values := infra.values(".")
	port := b.privateNetwork(values["gate_public"].(string), values["app_public"].(string))
	infra.sh("terraform apply -auto-approve -var port=" + port + "; rm -rf .terraform *.backup").ok()

	b.write("known_hosts", fmt.Sprintf("[127.0.0.1]:%s %s[%s]:%s %s",
		port, b.read("gate.hostkey.pub"), innerAddress, innerPort, b.read("app.hostkey.pub")))
	b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: infra\njump: bastion\nhosts: [output: nodes]")
	b.tfout("install").ok()
	return b.with("ANSIBLE_SSH_ARGS=-F none -o BatchMode=yes -o UserKnownHostsFile=" + b.path("known_hosts"))
}

const withKeys = "tfout exec --ssh-key gate_key --ssh-key app_key -- "

func TestAPlayGoesThroughABastionWithKeysFromTheState(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		b = b.behindABastion()
		for _, name := range []string{"gate_key", "app_key"} {
			// The fifth line of either format is private.
			b.write("../"+name, strings.Split(b.values("infra")[name].(string), "\n")[4])
		}
		b.write("search.sh", `#!/bin/sh
cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | grep -qaF -f ../gate_key -f ../app_key && echo a process
grep -rlF -f ../gate_key -f ../app_key . "$HOME" "$TMPDIR"
true`)
		b.write("play.yml", `
- hosts: inner
  gather_facts: true
  tasks:
    - copy: {content: "{{ ansible_facts.env.USER }} at {{ ansible_facts.env.SSH_CONNECTION }}", dest: "~/copied"}
    - {shell: ./search.sh > ../found, args: {chdir: "{{ playbook_dir }}"}, delegate_to: localhost}`)

		b.sh("tfout exec -- ./search.sh").ok().has("a process")
		b.sh(withKeys + "ansible-playbook -i tfout.yml play.yml").ok()
		testkit.Has(t, b.read("network/copied"), "app at ", innerAddress+" "+innerPort)
		equal(t, b.read("../found"), "./infra/terraform.tfstate\n")
		b.sh("find $TMPDIR -name 'tfout-*'").prints("")

		b.sh(withKeys + "ansible inner -m ping -i " + binary).ok().has("pong")
		b.write("direct.yml", "plugin: tfout.state.inventory\nsource: infra\nhosts: [output: nodes]")
		b.sh(withKeys+"ansible inner -m ping -i direct.yml").has("UNREACHABLE", "Connection refused")
	})
}

func TestTheHopFollowsAnsiblesSettings(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		b = b.behindABastion()
		const login = "ansible inner -i tfout.yml -m raw -a 'echo in as $USER'"

		b.tfout("get", "gate_key", "-o", "my key").ok()
		b.sh("tfout exec --ssh-key app_key -- " + login + " --private-key 'my key'").ok().has("in as app")
		b.sh("tfout exec --ssh-key app_key -- "+login).has("UNREACHABLE", "gate@127.0.0.1: Permission denied")

		// Only the inner host is known now.
		b.sh("sed -i 1d known_hosts; "+withKeys+login).has("UNREACHABLE", "Host key verification failed")
		b.with("ANSIBLE_HOST_KEY_CHECKING=false").sh(withKeys + login).ok().has("in as app")
	})
}

func TestSSHReachesTheSameHosts(t *testing.T) {
	t.Parallel()
	b := newBox(t).behindABastion()
	b.sh(`tfout inventory --format ssh-config -o ssh.cfg
		printf 'Host *\n  UserKnownHostsFile %s/known_hosts\n  BatchMode yes\n' "$PWD" >> ssh.cfg`).ok()
	b.sh(withKeys+`ssh -F ssh.cfg inner 'echo $USER $SSH_CONNECTION'`).ok().has("app ", innerAddress+" "+innerPort)

	// One key comes from the user's own agent.
	b.sh(`eval $(ssh-agent -a agent); trap 'kill $SSH_AGENT_PID' EXIT; tfout get gate_key | ssh-add -
		tfout exec --ssh-key app_key -- ssh -F ssh.cfg inner 'echo in as $USER'`).ok().has("in as app")
}
