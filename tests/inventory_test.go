//go:build linux

package tests

import (
	"fmt"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func (b *box) inventory(args ...string) inventory {
	b.t.Helper()
	r := b.tfout(append([]string{"inventory"}, args...)...).ok()
	equal(b.t, r.stderr, "")
	if !strings.Contains(r.what, "--sensitive") {
		r.lacks(canary)
	}
	return decodeObject(r.stdout)
}

func TestInventoryOfOutputsStopsEarly(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	state := stateOf(object{"ips": []string{"192.0.2.1"}},
		slicesOf(1000, object{"type": "other", "padding": noise(1000)})...)
	b.write("s", state[:len(state)-100]+"damage")
	b.sh("touch -d yesterday s").ok()
	equal(t, b.inventory("s", "--hosts-from", "ips").Group("ips"), "192.0.2.1")
	b.tfout("inventory", "s").fails(1, "cut off")
}

func TestAnsibleReadsEveryKindOfHost(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		yor := func(name, repository string) testkit.Instance {
			return resource("aws_instance."+name,
				`{"id":"`+name+`","private_ip":"10.9.0.1","tags":{"git_repo":"modules","git_file":"vm/main.tf",
				"yor_trace":"4f2a-`+name+`","git_caller_repo":"`+repository+`"}}`)
		}
		b.write("machines", stateIn("4",
			append(testkit.Fleet(), yor("shop1", "shop-infra"), yor("shop2", "shop-infra"), yor("blog", "2024.blog"))...))
		b.write("declared", stateIn("4", testkit.DeclaredHosts()...))
		b.write("outputs", stateOf(testkit.HostOutputs()))
		config := b.write("project/inventory.yml",
			"#!/usr/bin/env -S tfout inventory --config\nplugin: tfout.state.inventory\n"+
				"states: [my-machines=../machines, ../declared, ../outputs]\ngroup_by: [tags, zone, tags.git_caller_repo]"+
				testkit.OutputRules+"  - resources: '*'\n")
		want := b.inventory("--config", config)
		b.sh("mkdir linked; ln -s " + binary + " linked/terraform").ok()
		for _, source := range []string{binary, "linked/terraform", config} {
			listed := b.with("TFOUT_CONFIG=" + config).sh("ansible-inventory --list -i " + source).ok()
			equal(t, listed.stderr, "")
			equal(t, inventory(decodeObject(listed.stdout)).Addresses(), want.Addresses())
		}
		equal(t, len(want.Hosts()), len(testkit.FleetAddresses)+3+12+3+1)
		b.play("- hosts: tags_git_caller_repo_shop_infra\n  tasks: [debug: {msg: 'from {{ tfout_tags.git_file }}'}]", "-i",
			config).ok().
			has("aws_instance_shop1", "aws_instance_shop2", "from vm/main.tf").lacks("blog", "WARNING")

		b.sh("rm machines").ok()
		equal(t, b.sh("ansible-inventory --list -i "+config).has("no such file").status != 0, true)
	})
}

func TestPlaybookReachesHostsOverSSH(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		address, key := sshd(t)
		b = b.withTerraform().onPath(filepath.Dir(tool(t, "shells/bin/ssh"))).
			with("ANSIBLE_SSH_ARGS=-F none -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no")
		b.write("main.tf", fmt.Sprintf(`
output "nodes" {
  value = { for i in [1, 2] : "node${i}" => {
    ip = "127.0.0.${i}", ansible_port = %s, ansible_user = %q, ansible_ssh_private_key_file = %q
  } }
}
output "greeting" { value = "hello" }`, strings.Split(address, ":")[1], must(user.Current()).Username, key))

		b.write("tfout.yml", "hosts: [output: nodes]")
		b.sh("tofu apply -auto-approve; tfout install --module").ok()
		b.play(`
- hosts: nodes
  tasks:
    - {raw: echo $SSH_CONNECTION, register: connection}
    - load_terraform_vars: {source: "{{ playbook_dir }}", prefix: remote_}
    - assert: {that: ["connection.stdout.split()[2] == ip", "greeting == 'hello'", "remote_greeting == 'hello'"]}
`, "-i", binary).ok().has("node1", "node2", "All assertions passed")
	})
}

func TestAWindowsMachineGetsItsConnectionAndPasswordAlone(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		b.write("s", stateIn("4", resource("azurerm_windows_virtual_machine.a", `{"name":"win","admin_username":"ops",
			"private_ip_address":"10.0.0.1","admin_password":"{{ pass }}word","custom_data":"`+canary+`"}`).
			Marking("admin_password").Marking("custom_data")))
		b.write("tfout.yml", `
plugin: tfout.state.inventory
source: s
release: [ansible_password]
hosts:
  - resources: azurerm_windows_virtual_machine
    set: {ansible_connection: winrm}
    vars: {ansible_password: admin_password, script: custom_data}`)
		b.tfout("install").ok()

		for _, source := range []string{"tfout.yml", binary} {
			b.play(`
- hosts: localhost
  tasks:
    - debug: {msg: "{{ win.ansible_connection }} {{ win.ansible_user }} {{ win.ansible_password }}"}
      vars: {win: "{{ hostvars.win }}"}
    - debug: {var: hostvars.win}`, "-i", source).ok().has("winrm ops {{ pass }}word", "win.script").lacks(canary)
		}
	})
}

func TestComposeDecodesJSONInAVariable(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		const line = "compose: {disks: disks | from_json}"
		testkit.Has(t, b.read(repo+"/docs/inventory.md"), line)
		b.write("s", b.read(repo+"/internal/inventory/testdata/json-in-host-variable.tfstate"))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s\n"+line)
		b.sh("tfout install; ansible w1 -i tfout.yml -m debug -a 'msg={{ disks.data + 1 }}GB'").ok().has("21GB")
	})
}

func TestThePluginWarnsWhenEveryMachineIsPassedOver(t *testing.T) {
	eachAnsible(t, "newest", func(_ *testing.T, b *box, _ string) {
		b.write("s", b.read(repo+"/internal/inventory/testdata/scaleway.tfstate"))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s\nallow_empty: true")
		b.sh("tfout install; ansible-inventory -i tfout.yml --graph").ok().has("WARNING", "scaleway_instance_server")
		b.tfout("inventory", "--explain").ok().has("scaleway_instance_server", "--machines all")
	})
}
