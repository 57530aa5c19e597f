//go:build linux

package tests

import (
	"strings"
	"testing"
)

// The tests of Ansible run as a newcomer would: with an empty HOME, no ansible.cfg, and nothing but `tfout install`.

const playOnAll = "- hosts: all\n  tasks: [debug: {msg: 'ran on {{ inventory_hostname }}'}]"

// stopped wants a failure with one message, before any task.
func (r result) stopped(message string) {
	r.t.Helper()
	if text := strings.Join(strings.Fields(r.stdout+r.stderr), " "); r.status == 0 || !strings.Contains(text, message) {
		r.t.Errorf("want a failure that says %q:\n%s", message, r)
	}
	r.lacks("ran on", "Traceback")
}

func TestAFailedInventoryStopsAnsible(t *testing.T) {
	eachAnsible(t, everyAnsible, func(_ *testing.T, b *box, _ string) {
		b = b.installed()
		b.write("static.ini", "other")
		b.write("s", stateOf(object{"ip": "10.0.0.1"}))
		b.write("plugin.yml", "plugin: tfout.state.inventory\nsource: absent")
		b.write("script", "#!/usr/bin/env -S tfout inventory --config\nsource: absent")
		b.write("wrapper", "#!/bin/sh\ntfout inventory absent \"$@\"\nexit $?")
		b.write("folder/no-line.yml", "source: s")
		b.write("broken.yml", "plugin: tfout.state.inventory\nsource: [")

		for name, message := range map[string]string{
			"plugin.yml": "absent: no such file", "script": "absent: no such file", "wrapper": "absent: no such file",
			"folder": "lacks the line `plugin: tfout.state.inventory`", "broken.yml": "is not valid YAML",
		} {
			b.play(playOnAll, "-i", "static.ini", "-i", name).stopped(message)
		}
		b.sh("ansible-inventory -i plugin.yml --list").stopped("absent: no such file")

		b.write("refreshed.yml", "plugin: tfout.state.inventory\nsource: s")
		b.play("- hosts: localhost\n  tasks: [command: rm s, meta: refresh_inventory]\n"+playOnAll,
			"-i", "static.ini", "-i", "refreshed.yml").stopped("s: no such file")
	})
}

func TestWhoeverElseRunsTheScriptSeesItsStatus(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		equal(t, b.sh("tfout inventory absent --list 2>&1 | cat; tfout inventory absent --list").status, 3)
		b.play(`
- hosts: localhost
  tasks:
    - {command: tfout inventory absent --list, register: asTask, failed_when: asTask.rc != 3}
    - debug: {msg: "ran on {{ lookup('pipe', 'exec tfout inventory absent --list') }}"}
`).has("ok=1", "failed=1").lacks("tfout_failed")
	})
}

func TestInstallingChangesNoOtherProject(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		b.write("hosts.yml", "source:\n  hosts: {a: }\nstates:\n  hosts: {b: }\nbackend:\n")
		b.write("terraform_vars/all.yml", "region: north\nnested: {source: x}")
		b.write("terraform_vars/source.tfvars", `source = "x"`)
		b.write("spy", "#!/bin/sh\ntouch "+b.path("started"))
		b = b.with("TFOUT_BINARY=" + b.path("spy"))

		before := b.play(playOnAll, "-i", "hosts.yml", "--forks", "1").ok().has("ran on a", "ran on b")
		after := b.installed().play(playOnAll, "-i", "hosts.yml", "--forks", "1").ok()
		equal(t, after.stdout+after.stderr, before.stdout+before.stderr)
		b.sh("test ! -e started").ok()
	})
}

// Otherwise an old core parses the plugin's documentation for each host and task, which slows every project's plays.
func TestAnsibleRemembersTheInstalledPluginsOptions(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		log := b.installed().with("ANSIBLE_DEBUG=true").play(playOnAll, "-i", "a,b").ok()
		equal(t, strings.Count(log.stdout+log.stderr, "Loaded config def from plugin (vars/tfout)"), 1)
	})
}

func TestInstallWritesWhereThisProjectLooks(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		b.write("s", stateOf(object{"ip": "10.0.0.1"}))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s\nhosts: [output: ip]")
		b.tfout("install", "elsewhere").ok().has("elsewhere is not on this project's collections path")
		b.play(playOnAll, "-i", "tfout.yml").stopped("needs the collection tfout.state")

		b.write("ansible.cfg", "[defaults]\ncollections_path = own\nvars_plugins = own_vars")
		b.tfout("install").ok().has("/own/ansible_collections", "/own_vars/tfout.py")
		b.play(playOnAll, "-i", "tfout.yml").ok().has("ran on ip")
	})
}
