//go:build linux

package tests

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
)

func TestTheInventoryGivesPlaysItsSecrets(t *testing.T) {
	eachAnsible(t, everyAnsible, func(_ *testing.T, b *box, version string) {
		b = b.installed().with("ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION=cache")
		b.write("app", stateOf(object{"secret": canary}))
		b.write("net", stateOf(object{"secret": canary, "vpc": "v"}))
		b.write("refused", stateOf(object{"secret_refused": canary}))
		b.write("hosts", stateIn("4",
			resource("ansible_host.a", `{"name":"a","variables":{"ansible_become_password":"`+canary+`"}}`)))
		b.write("roles/db/defaults/main.yml", "secret: changeme")
		b.write("inventory/1.yml", `plugin: tfout.state.inventory
states: [../app, net=../net, ../hosts, {source: ../refused, sensitive: false}]
compose: {composed: secret}
keyed_groups: [key: secret, key: ansible_become_password]`)
		b.write("inventory/2.yml", "plugin: constructed\nkeyed_groups: [key: secret]")

		played := b.play(fmt.Sprintf(`
- hosts: all
  roles: [db]
  tasks:
    - assert:
        that:
          - "[secret, net.secret, ansible_become_password] | map('length') | unique == [%d] and net.vpc == 'v'"
          - composed is undefined and secret_refused is undefined and tfout_withheld == ['secret_refused']
          - group_names == ['tfout', 'type_ansible_host']
    - set_fact: {cached: true, cacheable: true}
`, len(canary)), "-i", "inventory", "-vvv")
		played.ok().has("All assertions passed").lacks(canary)
		b.sh("cat cache/*; ansible-inventory -i inventory --list; ansible-inventory -i inventory --host a").ok().lacks(canary)

		if version == "newest" {
			b.sh("ansible a -i inventory -m debug -a var=secret").ok().has("$REDACTED$").lacks(canary)
		}
	})
}

func TestASecretObjectRedactsOnlyItsSecrets(t *testing.T) {
	eachAnsible(t, "newest", func(_ *testing.T, b *box, _ string) {
		b.write("s", stateOf(object{"secret_db": object{"host": "db-one", "user": "postgres", "password": canary}}))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s")
		b.installed().sh("ansible localhost -i tfout.yml -m debug -a var=secret_db").ok().
			has("db-one", "postgres", "$REDACTED$").lacks(canary)
	})
}

func TestTextStaysTextThroughEveryPlugin(t *testing.T) {
	eachAnsible(t, everyAnsible, func(_ *testing.T, b *box, _ string) {
		encoded := base64.StdEncoding.EncodeToString([]byte("{{ 6 * 7 }}"))
		b.write("s", stateOf(object{"list": "[1,2]", "encoded": encoded, "json": `{"a":1}`}))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s\nnamespace: by_inventory")
		b.write("terraform_vars/all.yml", "source: ../s\nnamespace: by_vars")

		playbook := `
- hosts: localhost
  tasks:
    - tfout.state.load_terraform_vars: {source: s, namespace: by_action}`
		routes := []string{"by_inventory", "by_vars", "by_action", "lookup('tfout.state.output', 'n', source='n=s')"}
		for _, route := range routes {
			playbook += strings.ReplaceAll(`
    - vars: {copied: "{{ ROUTE.list }}", decoded: "{{ ROUTE.encoded | b64decode }}"}
      assert:
        that:
          [copied is string, decoded | length == 11, "(ROUTE.json | from_json).a == 1", "'[1,2]' in ROUTE | to_yaml"]
        quiet: true`, "ROUTE", route)
		}
		b.installed().play(playbook, "-i", "tfout.yml").ok()
	})
}
