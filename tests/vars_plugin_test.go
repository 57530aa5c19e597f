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

// installed runs `tfout install`, which is all that any plugin needs.
func (b *box) installed() *box {
	b.tfout("install").ok()
	return b
}

func TestGroupVariablesFeedAConnection(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		address, key := sshd(t)
		b = b.installed().onPath(filepath.Dir(tool(t, "shells/bin/ssh"))).with("TFOUT_STATE=absent",
			"ANSIBLE_SSH_ARGS=-F none -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no")
		web := serve(t, "http", testkit.Text(stateOf(object{
			"ssh_user": must(user.Current()).Username, "ssh_port": strings.Split(address, ":")[1],
			"secret": canary, "text": "{{ 6 * 7 }}", "big": pastFloat,
		})))
		db := serve(t, "http", testkit.Text(stateOf(object{"engine": "pg"})))

		b.write("prod/hosts.ini", "[web]\n127.0.0.1\n127.0.0.2\n[db]\ndb1\n[staging]\nstaging1")
		b.write("prod/group_vars/web.yml", "ansible_user: '{{ ssh_user }}'\nansible_port: '{{ ssh_port }}'")
		b.write("prod/terraform_vars/web.yml", "source: "+web.URL+"/state")
		b.write("prod/terraform_vars/staging.yml", "source: absent.tfstate")
		b.write("terraform_vars/db.yaml", "source: "+db.URL+"/state")

		b.play(fmt.Sprintf(`
- hosts: web
  gather_facts: true
  gather_subset: ['!all', '!min', user]
  tasks:
    - assert:
        that:
          - ansible_facts.user_id == ssh_user and secret | length == %d
          - text | length == 11 and big == 9007199254740993
          - hostvars.db1.engine == 'pg' and hostvars['127.0.0.2'].ssh_port == ssh_port
          - engine is undefined and hostvars.db1.secret is undefined
`, len(canary)), "-i", "prod/hosts.ini", "--private-key", key, "-vv").ok().has("All assertions passed").lacks(canary)
		equal(t, []int{len(web.Seen("state")), len(db.Seen("state"))}, []int{1, 1})

		b.sh(`for form in --list '--list --export' '--list --yaml' '--host 127.0.0.1' '--graph --vars'; do
			ansible-inventory -i prod/hosts.ini --playbook-dir . $form; done
			ANSIBLE_RUN_VARS_PLUGINS=start ansible-inventory -i prod/hosts.ini --list`).ok().
			has("ansible_user").lacks(canary, "REDACTED")
		equal(t, len(web.Seen("state")), 1)

		failed := b.sh("ansible staging -i prod/hosts.ini -m debug").has("staging.yml", "absent.tfstate: no such file")
		equal(t, failed.status != 0, true)
	})
}

func TestGroupFilesThatNameNoGroup(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		b = b.installed()
		b.write("s.tfstate", stateOf(object{"region": "north"}))
		b.write("inventory/hosts", "[webservers]\nweb1 ansible_connection=local")
		b.write("inventory/terraform_vars/webserver.yml", "source: ../../s.tfstate")
		b.write("inventory/terraform_vars/later.yml", "source: ../../s.tfstate")

		b.with("COLUMNS=999").play(`
- hosts: all
  tasks:
    - assert: {that: region is undefined}
    - group_by: {key: later}
    - assert: {that: region == 'north'}
`, "-i", "inventory").ok().has("webserver.yml", "webservers?").lacks("Unable to parse")
	})
}

func TestGroupVarsBeatTheVarsPlugin(t *testing.T) {
	eachAnsible(t, everyAnsible, func(_ *testing.T, b *box, _ string) {
		b.write("s", stateOf(object{"port": 8080, "beside": 1, "below": 1, "above": 1}))
		b.write("prod/hosts.ini", "[front]\nh\n[web:children]\nfront")
		b.write("prod/group_vars/web.yml", "port: 80")
		b.write("group_vars/web.yml", "beside: 2")
		b.write("group_vars/front.yml", "below: 2")
		b.write("group_vars/all.yml", "above: 2")
		b.write("terraform_vars/web.yml", "source: ../s")
		const show = "- hosts: h\n  tasks: [debug: {msg: 'got {{ port }} {{ beside }} {{ below }} {{ above }}'}]"

		b.installed().play(show, "-i", "prod/hosts.ini").ok().has("got 80 2 2 1")
		b.with("ANSIBLE_VARS_ENABLED=tfout.state.vars,host_group_vars").play(show, "-i", "prod/hosts.ini").ok().
			has("got 80 2 2 1")
		b.with("ANSIBLE_VARS_ENABLED=host_group_vars,tfout.state.vars").play(show, "-i", "prod/hosts.ini").ok().
			has("got 8080 1 ")
	})
}

func TestARefreshReadsTheGroupsStatesAgain(t *testing.T) {
	eachAnsible(t, everyAnsible, func(_ *testing.T, b *box, _ string) {
		b.write("s", stateOf(object{"release": "old"}))
		b.write("applied", stateOf(object{"release": "new"}))
		b.write("terraform_vars/all.yml", "source: ../s")

		// As a project for AWX has it: the collection from elsewhere, and the small plugin beside the playbook.
		b.sh("tfout install; rm -r ~/.ansible/plugins; tfout install --vars-plugin").ok()
		b.play(`
- hosts: h1
  tasks:
    - assert: {that: "release == 'old'"}
    - command: cp applied s
    - meta: refresh_inventory
    - assert: {that: "release == 'new'"}
`, "-i", b.localHosts(1)).ok()

		b.sh("rm -r ~/.ansible/collections").ok()
		b.play(playOnAll, "-i", "hosts.ini").ok().lacks("WARNING")
	})
}
