//go:build linux

package tests

import (
	"fmt"
	"strings"
	"testing"
)

// withFactCache makes Ansible keep all that it can on disk: a log, a fact cache and its temporary files.
func (b *box) withFactCache() *box {
	// Ansible puts a socket there, whose path must be short.
	temporary := b.in(scratch + "/" + unique()).dir
	return b.with("ANSIBLE_LOG_PATH="+b.path("kept/ansible.log"), "ANSIBLE_KEEP_REMOTE_FILES=1",
		"ANSIBLE_CACHE_PLUGIN=jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION="+b.in("kept/cache").dir,
		"TMPDIR="+temporary)
}

// filesWithCanary searches what withFactCache keeps, and the home folder.
func (b *box) filesWithCanary() string {
	b.t.Helper()
	search := b.run("/bin/grep", "-rla", canary, "kept", b.env["HOME"], b.env["TMPDIR"])
	if search.status > 1 {
		b.t.Fatalf("the search failed:\n%s", search)
	}
	return search.stdout
}

func TestMainJobKeepsItsSecretOnEveryCore(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		s3, azure := s3Store(t), azureStore(t)
		s3.put("net.tfstate", stateOf(object{"vpc_id": "vpc-1", "secret_key": canary}))
		azure.put("app.tfstate", stateOf(object{"region": "state", "secret_db": object{"password": canary}}))
		b = b.withS3(s3.address).with("ARM_ACCESS_KEY=" + azureKey).withFactCache()
		b.tfout("install").ok()
		hosts := b.localHosts(3)
		playbook := fmt.Sprintf(`
- hosts: all
  strategy: "{{ strategy_name }}"
  vars: {region: play}
  pre_tasks:
    - tfout.state.load_terraform_vars: {source: "s3://%s/net.tfstate"}
      run_once: "{{ strategy_name == 'linear' }}"
    - tfout.state.load_terraform_vars:
        source: azurerm://%s/%s/app.tfstate
        backend_config: {blob_endpoint: "https://%s/%[2]s"}
      register: loaded
      until: loaded.attempts == 2
      delay: 0
  tasks:
    - assert:
        that:
          - vpc_id == 'vpc-1' and region == 'state' and ansible_facts.vpc_id is undefined
          - secret_key == secret_db.password and secret_key | length == %[5]d
`, s3.name, azureAccount, azure.name, azure.address, len(canary))

		for strategy, injection := range map[string]string{"linear": "true", "free": "false"} {
			b.with("ANSIBLE_INJECT_FACT_VARS="+injection).
				play(strings.ReplaceAll(playbook, `"{{ strategy_name }}"`, strategy),
					"-i", hosts, "-vvvv", "-e", "strategy_name="+strategy).
				ok().has("All assertions passed").lacks(canary)
			equal(t, b.filesWithCanary(), "")
		}

		// The same searches do find a secret that Ansible is left to handle.
		b.play(`
- hosts: all
  tasks: [set_fact: {planted: `+canary+`, cacheable: true}]`, "-i", hosts, "-v").ok().has(canary)
		found := b.filesWithCanary()
		if !strings.Contains(found, "kept/cache/") || !strings.Contains(found, "kept/ansible.log") {
			t.Errorf("the planted secret was found only in %q", found)
		}
	})
}

func TestAnErrorAfterAHiddenAttemptIsShown(t *testing.T) {
	eachAnsible(t, "2.16.3 newest", func(_ *testing.T, b *box, _ string) {
		b.tfout("install").ok()
		b.write("s.tfstate", stateOf(object{"secret": canary}))
		once := b.write("once", "#!/bin/sh\n"+binary+` "$@"; rm -f s.tfstate`)

		b.with("TFOUT_BINARY="+once).play(`
- hosts: localhost
  tasks:
    - tfout.state.load_terraform_vars: {source: s.tfstate}
      register: loaded
      until: loaded is failed
      delay: 0
      ignore_errors: true`, "-vvv").ok().has("s.tfstate: no such file").lacks(canary)
	})
}

func TestNewestCoreMasksSecretsInLaterTasks(t *testing.T) {
	eachAnsible(t, "newest", func(t *testing.T, b *box, _ string) {
		b.tfout("install").ok()
		b.write("s.tfstate", stateOf(object{"plain": "visible", "secret": object{"password": canary}}))
		b.write("other.tfstate", stateOf(object{"secret": "looked-up-7f3a"}))

		b.play(`
- hosts: localhost
  tasks:
    - tfout.state.load_terraform_vars: {source: s.tfstate}
    - debug: {msg: "{{ plain }} {{ secret.password }}"}
    - debug: {msg: "lookup {{ lookup('tfout.state.output', 'secret', source='other.tfstate') }}"}
    - {command: "echo {{ secret.password }}", register: echoed}
    - copy: {content: "{{ echoed.stdout }}", dest: "{{ playbook_dir }}/used"}`, "-v").
			ok().has("visible $REDACTED$", "lookup $REDACTED$").lacks(canary, "looked-up-7f3a")
		equal(t, b.read("used"), canary)
	})
}

func TestActionPluginUnderAnAddressSpaceLimit(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		b.tfout("install").ok()
		b.write("s.tfstate", stateOf(object{"a": "b"}))
		b.write("play.yml", `
- hosts: all
  tasks:
    - tfout.state.load_terraform_vars: {source: s.tfstate}
    - assert: {that: a == 'b'}`)
		play := "ansible-playbook play.yml -i " + b.localHosts(2)

		// No Go program starts in so little, so only Ansible itself is held to it here.
		unlimited := b.write("unlimited", "#!/bin/sh\nulimit -S -v unlimited; exec "+binary+` "$@"`)
		b.with("TFOUT_BINARY=" + unlimited).sh("ulimit -S -v 500000; " + play).ok().has("All assertions passed")
		b.sh("ulimit -v 500000; ! "+play).ok().has("`ulimit -v` is 500000", "raise it to 2000000")
		b.sh("ulimit -v 2000000; " + play).ok().has("All assertions passed")
	})
}

func TestPluginsOfAnotherProtocolSayToInstallAgain(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		b.write("s.tfstate", stateOf(object{"secret": canary}))
		b.sh(
			`tfout install; sed -i 's/^PROTOCOL = .*/PROTOCOL = "2"/' ` + installedDir + "/plugins/plugin_utils/binary.py",
		).ok()

		failed := b.play("- {hosts: localhost, tasks: [tfout.state.load_terraform_vars: {source: s.tfstate}]}", "-v")
		equal(t, failed.has("run `tfout install` again").lacks(canary).status, 2)
	})
}
