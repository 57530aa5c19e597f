//go:build linux

package tests

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tfout/tfout/internal/version"
)

func TestTypicalPlayRunsUnedited(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		s3, azure, cloud := s3Store(t), azureStore(t), newAzureCloud(t)
		s3.put("app.tfstate", stateOf(object{"vpc_id": "vpc-1", "overridden": "state"}))
		azure.put("app.tfstate", stateOf(object{"vnet": []string{"10.0.0.0/16"}}))
		front := serve(t, "http", forwardTo("http://"+s3.address))
		b = b.afterAzLogin(cloud).withS3(front.Address)
		b.tfout("install", "--short-name").ok().has("files in action_plugins")
		b.write("out.j2", "{{ vpc_id }} {{ vnet.value[0] }} {{ overridden }} {{ ansible_facts.vpc_id is defined }}")
		// Off PATH, and with a become that would fail.
		b.with("PATH="+strings.Replace(b.env["PATH"], scratch+"/bin:", "", 2), "ANSIBLE_BECOME_EXE=/bin/false").
			play(fmt.Sprintf(`
- hosts: all
  become: true
  strategy: free
  vars: {overridden: play, cloud: both}
  pre_tasks:
    - load_terraform_vars: {object: app.tfstate, s3_bucket: %s, aws_region: us-east-1, aws_profile: ""}
      when: cloud != 'azure'
      tags: always
    - load_terraform_vars: {object: app.tfstate, storage_account_name: labacct, container_name: %s,
        resource_group: rg, subscription_id: sub-1, wrapped: true}
      when: cloud != 'aws'
      tags: always
  tasks:
    - {template: {src: out.j2, dest: "{{ playbook_dir }}/{{ inventory_hostname }}.txt"}, become: false, tags: render}
`, s3.name, azure.name), "-i", b.localHosts(20), "--tags", "render").ok().lacks("DEPRECATION", "WARNING")

		// For all the hosts, each store gets one look at the lock and one read.
		equal(t, []int{len(front.Seen("")), len(cloud.blobs.Seen("")), len(cloud.Seen("listKeys"))}, []int{2, 2, 1})
		for host := 1; host <= 20; host++ {
			equal(t, b.read(fmt.Sprintf("h%d.txt", host)), "vpc-1 10.0.0.0/16 state False")
		}
	})
}

// placesWithCanary searches the command lines of the box's processes, its home, and what Ansible keeps in it.
func (b *box) placesWithCanary() (found []string) {
	search := func(path string) {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), canary) {
			found = append(found, path)
		}
	}

	for _, process := range must(filepath.Glob("/proc/[0-9]*")) {
		// Other tests put the canary on tfout's command line on purpose.
		if cwd, _ := os.Readlink(process + "/cwd"); cwd == b.dir {
			search(process + "/cmdline")
		}
	}
	for _, root := range []string{b.env["HOME"], b.path("tmp"), b.path("cache"), b.path("ansible.log")} {
		check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			// Ansible removes its own files meanwhile.
			if entry != nil && entry.Type().IsRegular() {
				search(path)
			}
			return nil
		}))
	}
	return found
}

func TestSecretIsUsableAndUnseen(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, version string) {
		password := canary + "-password"
		// The store looks around at the one moment when tfout is certainly running.
		var sightings sync.Map
		s := serve(t, "http", func(w http.ResponseWriter, r *http.Request) {
			for _, path := range b.placesWithCanary() {
				sightings.Store(path, true)
			}
			if _, given, _ := r.BasicAuth(); given == password {
				fmt.Fprint(w, stateOf(object{"secret": canary, "plain": "visible", "groups": "g"}))
			}
		})

		b.sh("tfout install; mkdir tmp cache; touch ansible.log").ok()
		// These two show that the search works.
		plantedFile := b.write("tmp/planted", canary)
		planted := b.command(t.Context(), "/bin/sh", "-c", "read line", canary)
		must(planted.StdinPipe())
		check(planted.Start())
		want := []string{fmt.Sprintf("/proc/%d/cmdline", planted.Process.Pid), plantedFile}
		b = b.with("ANSIBLE_LOG_PATH="+b.path("ansible.log"), "ANSIBLE_CACHE_PLUGIN=jsonfile",
			"ANSIBLE_CACHE_PLUGIN_CONNECTION="+b.path("cache"),
			"TMPDIR="+b.path("tmp"), "ANSIBLE_KEEP_REMOTE_FILES=1",
			"ANSIBLE_VAULT_PASSWORD_FILE="+b.write("vault-password", "vault"))
		vaulted := strings.ReplaceAll(b.piping(password).sh("ansible-vault encrypt_string").ok().stdout, "\n", "\n  ")
		b.play(fmt.Sprintf(`
- hosts: all
  tasks:
    - tfout.state.load_terraform_vars:
        source: %s
        backend_config:
          username: lab
          password: %s
      register: loaded
      until: loaded.attempts == 2
      retries: 2
      delay: 0
    - assert: {that: ["secret | length == %d", "secret.endswith('-secret')", "tf_groups == 'g'"]}
    - tfout.state.load_terraform_vars: {source: "%[1]s", cacheable: true, prefix: cached_}
      environment: {TF_HTTP_USERNAME: lab, TF_HTTP_PASSWORD: "{{ secret }}-password"}
    - assert: {that: ["ansible_facts.cached_plain == 'visible'", "cached_secret is undefined"]}
    - {tfout.state.load_terraform_vars: {source: "%[1]s/"}, ignore_errors: true}
    - {tfout.state.load_terraform_vars: {source: s.tfstate}, loop: [1], register: looped, ignore_errors: true}
    - assert: {that: "looped is %[4]s"}
`, s.URL, vaulted, len(canary), map[bool]string{true: "succeeded and secret_looped is defined",
			false: "failed and 'in a loop' in looped.results[0].msg"}[!before219(version)]),
			"-i", b.localHosts(2), "-vvvv", "-e", "unused="+b.write("s.tfstate", stateOf(object{"secret_looped": canary}))).
			ok().lacks(canary).has("groups arrives as tf_groups", "zero bytes")

		var seen []string
		for path := range sightings.Range {
			seen = append(seen, path.(string))
		}

		equal(t, slices.Sorted(slices.Values(seen)), want)
		equal(t, b.placesWithCanary(), want)
		b.sh(`cat cache/*h1`).ok().has("cached_plain").lacks(`"plain":`, `"plain\":`)
	})
}

func TestLaterTasksAndRetriesReadAfresh(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		var reads atomic.Int64
		counting := serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, stateOf(object{"read": reads.Add(1)}))
		})
		b = b.withTerraform()
		b.write("infra/main.tf", "variable \"v\" {}\noutput \"release\" { value = var.v }")
		b.sh("tfout install; cd infra; tofu apply -auto-approve -var v=one").ok()
		playbook := b.write("play.yml", fmt.Sprintf(`
- hosts: all
  collections: [tfout.state]
  tasks:
    - load_terraform_vars: source=infra
    - assert: {that: release == 'one'}
    - {command: "tofu apply -auto-approve -var v=two chdir={{ playbook_dir }}/infra", run_once: true}
    - load_terraform_vars: source=infra
    - assert: {that: release == 'two'}
- hosts: all
  serial: 2
  tasks:
    - tfout.state.load_terraform_vars: source=%s
    - assert: {that: "read == (1 if inventory_hostname < 'h3' else 2)"}
- hosts: h1
  tasks:
    - {tfout.state.load_terraform_vars: source=%[1]s, register: r, until: r.outputs.read == 5, retries: 3, delay: 0}
    - assert: {that: read == 5}
    - {tfout.state.load_terraform_vars: source=%[1]s, check_mode: true}
    - assert: {that: [read == 6, source is undefined]}
      changed_when: true
      notify: reload
    - meta: flush_handlers
    - assert: {that: read == 7}
    - include_tasks: included.yml
    - assert: {that: read == 8}
  handlers:
    - {name: reload, tfout.state.load_terraform_vars: source=%[1]s}
`, counting.URL))
		b.write("included.yml", "- tfout.state.load_terraform_vars: source="+counting.URL)
		b.in("elsewhere").sh("ansible-playbook -i " + b.localHosts(4) + " " + playbook).ok()
	})
}

func TestADyingWorkerDoesNotHangTheRest(t *testing.T) {
	t.Parallel()
	b := newBox(t).with("PYTHONPATH="+repo+"/ansible/collection/plugins/plugin_utils", "PYTHONDONTWRITEBYTECODE=1")
	b.run(tool(t, "ansible-2.20/bin/python3"), repo+"/tests/testdata/shared_replies.py").prints("ok\n")
}

func TestLookup(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		s := serve(t, "http", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, stateOf(object{"db": object{"hosts": []string{"x"}}, "secret": "pw", "text": "{{ 6 * 7 }}"}))
		})
		b.tfout("install").ok()
		b.write("s.tfstate", stateOf(object{"a": pastFloat}))
		b.write("group_vars/all.yml", `from_file: "{{ lookup('tfout.state.output', 'app.a', `+
			`states=[{'name': name_of_state, 'source': 's.tfstate'}]) }}"`+"\nname_of_state: app")
		b.play(`
- hosts: all
  tasks:
    - set_fact: {several: "{{ query('tfout.state.output', 'db.hosts[0]', 'secret', 'text', source='`+s.URL+`') }}"}
    - assert: {that: ["several[:2] == ['x', 'pw']", "several[2] | length == 11", "from_file | int == 9007199254740993"]}
    - {debug: {msg: "{{ lookup('tfout.state.output', 'aa', source='s.tfstate') }}"}, ignore_errors: true}
    - {debug: {msg: "{{ lookup('tfout.state.output', 'a', sorce='s.tfstate') }}"}, ignore_errors: true}
`, "-i", b.localHosts(1)).ok().has("no output named", "unknown argument", "ignored=2")
		equal(t, len(s.Seen("")), 1)
	})
}

func TestInventoryPluginConstructs(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		b.tfout("install").ok()
		b.write("s.tfstate", stateOf(object{"domain": "example.com",
			"nodes": object{"a": object{"ip": "192.0.2.1", "role": "web", "note": "{{ 6 * 7 }}"}}}))
		config := "#!/usr/bin/env -S tfout inventory --config\nplugin: tfout.state.inventory\nsource: s.tfstate\n" +
			"hosts: [output: nodes]\nstrict: true\ntimeout: 30\n" +
			"compose: {fqdn: \"inventory_hostname ~ '.' ~ domain\", copied: note}\n" +
			"groups: {documented: \"ansible_host.startswith('192.')\"}\nkeyed_groups: [{key: role, prefix: is}]\n"
		b.write("inventory.yml", config)
		b.sh("./inventory.yml --list").fails(2, "inventory.yml:9: keyed_groups: only the inventory plugin", "tfout install")
		b.sh(`ansible -i inventory.yml 'is_web:&documented:&tfout' -m debug -a 'msg="{{ fqdn }} {{ copied }}"'`).ok().
			has("a.example.com {{ 6 * 7 }}").lacks("WARNING")
		b.with("TFOUT_STATE=other.tfstate").sh("! ansible-inventory -i inventory.yml --list").ok().has("TFOUT_STATE")
		b.write("s2.tfstate", stateOf(object{"pair": object{"db": "192.0.2.1", "replica": "192.0.2.2"}}))
		b.write("pair.yml", "plugin: tfout.state.inventory\nsource: s2.tfstate\nhosts: [output: pair]\n"+
			`groups: {db: "inventory_hostname == 'replica'"}`)
		b.sh("! ansible-inventory -i pair.yml --list").ok().has("constructed")
		b.write("inventory.yml", strings.Replace(config, "key: role", "key: rule", 1))
		equal(t, b.sh("ansible-inventory -i inventory.yml --list").has("rule").status != 0, true)
	})
}

func TestCollectionBuildsInstallsAndDocuments(t *testing.T) {
	eachAnsible(t, everyAnsible, func(_ *testing.T, b *box, _ string) {
		b.sh("ansible-galaxy collection build " + repo +
			"/ansible/collection; ansible-galaxy collection install --offline tfout-state-" + version.Number + ".tar.gz").ok()
		for kind, name := range map[string]string{"module": "load_terraform_vars", "lookup": "output",
			"inventory": "inventory"} {
			b.sh(fmt.Sprintf("ansible-doc -t %s -l tfout.state; ansible-doc -t %[1]s tfout.state.%s", kind, name)).ok().
				has("tfout.state."+name+" ", "backend_config", "Refuse a state with any other lineage").lacks("WARNING")
		}
		b.write("s.tfstate", stateOf(object{"a": "b"}))
		load := "ansible localhost -m tfout.state.load_terraform_vars -a source=s.tfstate"
		b.sh(load).ok().has(`"a": "b"`)
		b.with("TFOUT_BINARY=/bin/true").sh(load).has("does not match these plugins")
		b.sh(`sed -i 's/^PROTOCOL = .*/PROTOCOL = "0"/' `+
			`$HOME/.ansible/collections/ansible_collections/tfout/state/plugins/plugin_utils/binary.py; `+load).
			has("do not match tfout "+version.Number, "tfout install")
		b.tfout("install").fails(1, "binary.py exists, and is not as tfout wrote it")

		b.write("ansible.cfg", "[defaults]\ncollections_path = ./own")
		b.sh("tfout install; "+load).ok().has("/own/ansible_collections/tfout/state\n", `"a": "b"`)
	})
}
