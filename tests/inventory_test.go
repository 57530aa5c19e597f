//go:build linux

package tests

import (
	"fmt"
	"os/user"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// aboutOddHosts matches the warnings that the shared states earn, with their namesakes and blank addresses.
var aboutOddHosts = regexp.MustCompile(`(?m)^tfout: (renamed|a play will find|there is no host for) .*\n`)

func (b *box) inventory(args ...string) inventory {
	b.t.Helper()
	r := b.tfout(append([]string{"inventory"}, args...)...).ok()
	equal(b.t, aboutOddHosts.ReplaceAllString(r.stderr, ""), "")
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
	s := s3Store(t)
	s.put("s", state[:len(state)-100]+"damage")
	equal(t, b.inventory(append(s.flags("s"), "--hosts-from", "ips")...).Group("ips"), "192.0.2.1")
	b.tfout(append([]string{"inventory"}, s.flags("s")...)...).fails(1, "cut off")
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
			listed.has("silent")
			equal(t, inventory(decodeObject(listed.stdout)).Addresses(), want.Addresses())
		}
		equal(t, len(want.Hosts()), len(testkit.FleetAddresses)+3+12+3+1)
		b.play("- hosts: tags_git_caller_repo_shop_infra\n  tasks: [debug: {msg: 'from {{ tfout_tags.git_file }}'}]", "-i",
			config).ok().
			has("aws_instance_shop1", "aws_instance_shop2", "from vm/main.tf").lacks("[aws_instance_blog]")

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

func TestAWindowsMachineGetsItsConnectionAndPassword(t *testing.T) {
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

		const play = `
- hosts: localhost
  vars: {win: "{{ hostvars.win }}"}
  tasks:
    - debug: {msg: "{{ win.ansible_connection }} {{ win.ansible_user }} {{ win.ansible_password }}"}
    - debug: {msg: "script: {{ 'script' in win }}"}`
		b.play(play, "-i", binary).ok().has("winrm ops {{ pass }}word", "script: False")
		b.play(play, "-i", "tfout.yml").ok().has("winrm ops {{ pass }}word", "script: True")
		b.sh("ansible-inventory -i tfout.yml --list").ok().has("win.script").lacks(canary)
	})
}

func TestComposeDecodesJSONInAVariable(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		const line = "compose: {disks: disks | from_json}"
		testkit.Has(t, page("inventory.md"), line)
		b.write("s", b.read(repo+"/internal/inventory/testdata/json-in-host-variable.tfstate"))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s\n"+line)
		b.sh("tfout install; ansible w1 -i tfout.yml -m debug -a 'msg={{ disks.data + 1 }}GB'").ok().has("21GB")
	})
}

func TestEveryRouteWarnsOfMachinesThatAreNoHosts(t *testing.T) {
	eachAnsible(t, "newest", func(_ *testing.T, b *box, _ string) {
		b.write("s", stateIn("4", resource("aws_instance.a", `{"private_ip":"10.0.0.1"}`),
			resource("acme_server.b", `{"ip":"10.0.0.2"}`), resource("aws_autoscaling_group.c", `{}`)))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s")
		b.tfout("install").ok()

		for _, command := range []string{
			"ansible-inventory -i tfout.yml --graph", "ansible-inventory -i " + binary + " --graph", "tfout inventory",
		} {
			b.sh(command).ok().has("aws_instance_a", "acme_server", "aws_autoscaling_group.c")
		}
	})
}

func TestAnExportMarksOnlyWhatCouldBeEvaluated(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		b.write("s", stateOf(object{"web": object{"web1": "192.0.2.1"}, "plain": `{"a": 1}`, "text": "{{ 6 * 7 }}"}))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s\nhosts: [output: web]\n"+
			"keyed_groups: [{key: ansible_host, prefix: at}]")

		export := b.sh("tfout install >&2; ansible-inventory -i tfout.yml --list --export").ok().stdout
		equal(t, strings.Count(export, "__ansible_unsafe"), 1)
		equal(t, inventory(decodeObject(export)).Group("web"), "web1")
		equal(t, decodeObject(export)["all"].(object)["vars"].(object)["text"], object{"__ansible_unsafe": "{{ 6 * 7 }}"})
	})
}

func TestGroupNamesFollowAnsiblesSetting(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		b.write("s", stateIn("4",
			resource("ansible_host.a", `{"name":"web1","groups":["web-servers"]}`),
			resource("ansible_group.a", `{"name":"front-end","children":["web-servers"],"variables":{"tier":"front"}}`)))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s")
		b.tfout("install").ok()

		for setting, group := range map[string]string{"always": "front_end", "silently": "front_end", "never": "front-end"} {
			b.with("ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS="+setting).
				sh("ansible "+group+" -i tfout.yml -m debug -a var=tier").ok().has("web1", `"front"`)
		}
	})
}

func TestAConfigUnderVault(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		b = b.installed()
		s := httpStore(t)
		s.put("app", stateOf(object{"web": object{"web1": "192.0.2.1"}, "region": "north"}))
		unlocked := b.with("ANSIBLE_VAULT_PASSWORD_FILE=" + b.write("password", "open-sesame"))
		vaulted := func(text string) string {
			encrypted := unlocked.piping(text).sh("ansible-vault encrypt_string").ok().stdout
			return strings.TrimSpace(encrypted) + "\n"
		}

		source := "source: http://" + s.address + "/app\n" +
			"backend_config:\n  username: lab\n  password: " + vaulted(s.credential)
		config := "plugin: tfout.state.inventory\n" + source + "hosts:\n- output: web\n  set:\n    token: " + vaulted(canary)
		b.write("by-value.yml", config)
		b.write("whole.yml", config)
		b.write("terraform_vars/web.yml", source+"prefix: own_")
		unlocked.sh("ansible-vault encrypt whole.yml terraform_vars/web.yml").ok()

		for _, file := range []string{"by-value.yml", "whole.yml"} {
			unlocked.play(fmt.Sprintf("- hosts: web\n  tasks: [assert: {that: 'region == own_region and token | length == %d'}]",
				len(canary)), "-i", file).ok().has("All assertions passed")
			b.tfout("inventory", "--config", file).fails(2, file, "only tfout's Ansible plugins can read")
		}
		unlocked.sh("ansible-inventory -i whole.yml --list").ok().has("__ansible_vault").lacks(canary, s.credential)
		b.sh("ansible-inventory -i by-value.yml --list").has("--ask-vault-pass", "value.yml:5")
	})
}

func TestALargeInventoryIsTheSameOnAnyNumberOfCores(t *testing.T) {
	t.Parallel()
	var machines []testkit.Instance
	for i := range 5000 {
		machines = append(machines, resource(fmt.Sprint("aws_instance.n", i),
			fmt.Sprintf(`{"id":"i-%d","private_ip":"10.0.%d.%d","tags":{"Name":"n%d","Keep":"%d"}}`, i, i/250, i%250, i/2, i%3)))
	}
	b := newBox(t)
	b.write("s", stateIn("4", machines...))
	b.write("tfout.yml", `source: s
group_by: [tags.Keep]
hosts:
  - {resources: aws_instance, where: {tags.Keep: [0, 1]}}
  - {resources: aws_instance, where: {tags.Keep: 1}, set: {one: true}}`)

	equal(t, len(b.inventory().Hosts()), 3334)
	for _, command := range []string{"tfout inventory", "tfout inventory --explain"} {
		equal(t, b.sh("GOMAXPROCS=1 "+command).ok().stdout == b.sh("GOMAXPROCS=8 "+command).ok().stdout, true)
	}
}

func TestAHostWithNoAddressFailsAlone(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		// The stand-in fails as ssh does, without asking any DNS server.
		ssh := b.write("ssh", "#!/bin/sh\necho \"$*\" >&2\nexit 255")
		b.write("s", stateIn("4", resource("aws_instance.lost", `{}`), resource("aws_instance.well", `{}`)))
		b.write("tfout.yml", `
plugin: tfout.state.inventory
source: s
hosts: [resources: aws_instance, {resources: aws_instance.well, set: {ansible_connection: local}}]`)
		b.tfout("install").ok()

		played := b.with("ANSIBLE_SSH_EXECUTABLE="+ssh).play(`
- hosts: all
  tasks:
    - raw: "true"
    - debug: {msg: "{{ inventory_hostname }} sees {{ (hostvars.aws_instance_lost | dict2items | length) > 0 }}"}`,
			"-i", "tfout.yml")
		played.has("UNREACHABLE", "aws_instance_lost.no-address.invalid", "aws_instance_well sees True")
		equal(t, played.status, 4)
	})
}

func TestJinjaUnderSetIsEvaluated(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		b = b.with("ODD={{ 2 * 2 }}")
		b.write("s", stateOf(object{"nodes": object{"a": object{"ip": "192.0.2.1", "note": "{{ 3 * 3 }}"}}}))
		b.write("tfout.yml", `
plugin: tfout.state.inventory
source: s
hosts:
  - output: nodes
    set: {all: ["{{ 6 * 7 }} at {{ ip }}", "{{ note }}", "{{ 1 }} ${ODD}"], odd: "${ODD}"}`)
		b.sh("tfout install; tfout inventory -o snapshot.yml").ok()

		for _, source := range []string{"tfout.yml", binary, "snapshot.yml"} {
			b.play("- hosts: a\n  tasks: [debug: {msg: '{{ all | join(\"|\") }}|{{ odd }}'}]", "-i", source).ok().
				has("42 at 192.0.2.1|{{ 3 * 3 }}|1 {{ 2 * 2 }}|{{ 2 * 2 }}")
		}
	})
}

func TestConstructedOptionsSeeAMachinesAttributes(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		b.write("s", b.read(repo+"/internal/inventory/testdata/keyed-groups-on-attributes.tfstate"))
		b.write("outputs", stateOf(object{"public_ip": "198.51.100.1"}))
		b.write("tfout.yml", `
plugin: tfout.state.inventory
states: [s, outputs]
compose: {ansible_host: private_ip}
keyed_groups: [{key: instance_state, prefix: state}, {key: tags, prefix: tag}]
groups: {inside: public_ip == ""}`)

		found := inventory(decodeObject(b.sh("tfout install >&2; ansible-inventory -i tfout.yml --list").ok().stdout))
		for group, want := range map[string]string{
			"state_running": "a", "state_stopped": "b", "tag_Name_a": "a", "tag_Name_b": "b", "inside": "b",
		} {
			equal(t, found.Group(group), want)
		}
		equal(t, []any{found.Addresses()["a"], found.Host("a")["instance_state"]}, []any{"10.0.0.1", nil})
	})
}
