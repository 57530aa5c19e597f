//go:build linux

package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/ansible"
)

// eachAnsible runs a test in a fresh box for each version. Debian supplies 2.14, which conda-forge lacks.
func eachAnsible(t *testing.T, versions string, test func(t *testing.T, b *box, version string)) {
	t.Parallel()
	for version := range strings.FieldsSeq(versions) {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, newBox(t).withAnsible(version), version)
		})
	}
}

// The versions that scripts/tools.sh installs. 2.16.3 stands for the releases that lack the fix for CVE-2024-8775.
const (
	oldestAndNewest = "2.14 newest"
	everyAnsible    = "2.14 2.16.3 2.17 2.20 newest"
)

// before219 is true for the cores that evaluate every string which is not marked unsafe.
func before219(version string) bool { return version < "2.19" }

func (b *box) withAnsible(version string) *box {
	bin := "/usr/bin"
	if version != "2.14" {
		bin = filepath.Dir(tool(b.t, "ansible-"+version+"/bin/ansible"))
	} else if found,
		_ := filepath.Glob("/usr/lib/python3/dist-packages/ansible_core-2.14.*"); len(found) == 0 || !toolsInstalled() {
		missing(b.t, "Debian's ansible-core 2.14")
	}
	return b.with("PATH="+filepath.Dir(binary)+":"+bin+":"+b.env["PATH"], "ANSIBLE_PYTHON_INTERPRETER="+bin+"/python3",
		"ANSIBLE_GATHERING=explicit")
}

// play runs tasks on localhost, or on whatever the arguments give.
func (b *box) play(playbook string, args ...string) result {
	b.t.Helper()
	return b.run("/usr/bin/env", append([]string{"ansible-playbook", b.write("play.yml", playbook)}, args...)...)
}

func (b *box) localHosts(count int) string {
	return b.write("hosts.ini", fmt.Sprintf("h[1:%d] ansible_connection=local\n", count))
}

func TestBinaryModuleDeliversFacts(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		s3, azure := s3Store(t), azureStore(t)
		state := func(origin string) string {
			return stateOf(object{origin: origin, "api-url": "u", "big": pastFloat, "template": "{{ 6 * 7 }}",
				"environment": "prod", "secret": canary})
		}
		b.write("local.tfstate", state("local"))
		s3.put("app.tfstate", state("s3"))
		azure.put("app.tfstate", state("azure"))
		b = b.afterAzLogin(newAzureCloud(t)).with("AWS_ENDPOINT_URL_S3=http://" + s3.address)
		b.tfout("install", "--module").ok().has("wrote library/load_terraform_vars")
		playbook := fmt.Sprintf(`
- hosts: localhost
  pre_tasks:
    - load_terraform_vars: object=local.tfstate allow_empty=no timeout=30 exclude=big,api-url
    - load_terraform_vars: {object: app.tfstate, s3_bucket: %s, aws_region: us-east-1,
        aws_access_key: labuser, aws_secret_access_key: %s, container_name: ""}
    - load_terraform_vars: {object: app.tfstate, storage_account_name: labacct, container_name: %s,
        resource_group: rg, s3_bucket: "", aws_profile: ""}
      register: result
    - load_terraform_vars: {source: local.tfstate, namespace: old, wrapped: true, only: [secret, local],
        release: secret}
      no_log: true
    - {load_terraform_vars: {object: absent.tfstate}, register: absent, ignore_errors: true}
    - {load_terraform_vars: {object: local.tfstate, sensitive: true}, register: unhidden, ignore_errors: true}
  tasks:
    - assert:
        that:
          - "[local, s3, azure, api_url, tf_environment] == ['local', 's3', 'azure', 'u', 'prod']"
          - big == 9007199254740993 and template | length == 11 and secret is undefined
          - old.secret.value | length == %d and old.local.type == 'string'
          - result is not changed and result.outputs['api-url'] == 'u' and result.states[0].serial == 7
          - "absent is failed and 'absent.tfstate: no such file' in absent.msg"
          - "unhidden is failed and 'no_log: true' in unhidden.msg"
`, s3.name, minioPassword, azure.name, len(canary))
		b.play(playbook, "-vvv").ok().has("withheld as sensitive: secret", "environment arrives as tf_environment").
			lacks(canary, minioPassword)
		b.play(playbook, "--check").ok().has("All assertions passed")
	})
}

// pastFloat is the first integer that a float64 cannot hold.
const pastFloat = 9007199254740993

// routes are the ways that outputs reach a play: what each adds to a playbook, and to its command line.
func routes(b *box, state string) map[string][]string {
	b.write("s.tfstate", state)
	b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s.tfstate")
	b.sh("tfout install --module; tfout install; tfout vars -o vars.json").ok()
	return map[string][]string{
		"facts":            {"[load_terraform_vars: {source: s.tfstate}]"},
		"action plugin":    {"[tfout.state.load_terraform_vars: {source: s.tfstate}]"},
		"-e":               {"[]", "-e", "@vars.json"},
		"inventory script": {"[]", "-i", binary},
		"inventory plugin": {"[]", "-i", "tfout.yml"},
	}
}

func TestValuesArriveExactlyOnEveryRoute(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		nested := awkwardStrings(30)
		nested["jinja"] = []any{"{{ 6 * 7 }}", "{% raw %}", "a{# b #}c", "#jinja2:variable_start_string:'['\n[ 1 }}",
			object{"key": "{{ lookup('env', 'HOME') }}"}}
		nested["typed"] = []any{"yes", "0123", "null", "1e3", nil, true, 1.5, pastFloat}
		b.write("out.j2", "{{ {'text': text, 'nested': nested} | to_json }}")
		values := object{"text": "{{ 6 * 7 }}", "nested": nested}
		for name, route := range routes(b, stateOf(values)) {
			b.play(fmt.Sprintf("- hosts: localhost\n  pre_tasks: %s\n  tasks: [template: {src: out.j2, dest: '%s.json'}]",
				route[0], name), route[1:]...).ok()
			equal(t, decodeObject(b.read(name+".json")), decodeObject(encode(values)))
		}
	})
}

func TestJinjaInAKeyStaysTextOrIsRefused(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		b.write("s.tfstate", stateOf(object{"labels": object{"{{ 6*7 }}": "v"}}))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s.tfstate")
		b.sh("tfout install --module; tfout install").ok()
		b.tfout("vars").fails(1, `"labels" holds a key with Jinja`)
		b.tfout("--list").fails(1, `"labels" holds a key with Jinja`)

		const show = `{debug: {msg: "key {{ item.key }}"}, loop: "{{ labels | dict2items }}"}`
		shown := b.play(`
- hosts: localhost
  tasks:
    - `+show+`
    - load_terraform_vars: {source: s.tfstate}
    - `+show+`
    - tfout.state.load_terraform_vars: {source: s.tfstate}
    - `+show+`
    - set_fact: {labels: "{{ lookup('tfout.state.output', 'labels', source='s.tfstate') }}"}
    - `+show, "-i", "tfout.yml").ok().lacks("key 42")
		equal(t, strings.Count(shown.stdout, "key {{ 6*7 }}"), 4)
	})
}

// TestReservedNames asks Ansible for every name that it knows. Whatever tfout does not rename must work, and must not
// take the place of something that was there.
func TestReservedNames(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		candidates := strings.Fields(b.run("/usr/bin/env", "python3", "-c", `
import keyword
from ansible import constants
from ansible.vars.reserved import get_reserved_names
from jinja2.defaults import DEFAULT_NAMESPACE
print(*get_reserved_names(), *DEFAULT_NAMESPACE, *constants.RESTRICTED_RESULT_KEYS, *keyword.kwlist)`).ok().stdout)

		candidates = append(candidates, ansible.ReservedNames()...)
		candidates = append(candidates, "ansible_host", "_ansible_x", "items", "keys", "changed", "failed", "msg", "rc",
			"warnings", "outputs", "results", "super", "caller")
		values, shown, before := object{}, "",
			"{% for name in lookup('varnames', '.', wantlist=True) %}{{ name }} {% endfor %}"
		for _, name := range candidates {
			values[name] = "value of " + name
		}

		for _, name := range keysOf(values) {
			shown += "{{ " + ansible.VariableName(name) + " }}\n"
			if ansible.VariableName(name) == name {
				before += fmt.Sprintf("{%% if (%s) is defined %%}%[1]s {%% endif %%}", name)
			}
		}

		b.write("roles/show/tasks/main.yml",
			"- template: {src: '{{ playbook_dir }}/names.j2', dest: '{{ playbook_dir }}/names'}\n  loop: [1]")
		b.write("names.j2", before)
		b.play("- hosts: all\n  roles: [show]", "-i", b.localHosts(1)).ok()
		for name := range strings.FieldsSeq(b.read("names")) {
			if ansible.VariableName(name) == name {
				t.Errorf("%s already means something", name)
			}
		}

		b.write("names.j2", shown)
		for name, route := range routes(b, stateOf(values)) {
			b.play(fmt.Sprintf("- hosts: localhost\n  pre_tasks: %s\n  roles: [show]", route[0]), route[1:]...).ok()
			for i, line := range strings.Split(strings.TrimSpace(b.read("names")), "\n") {
				if output := keysOf(values)[i]; line != values[output] {
					t.Errorf("through %s, %s reads as %q", name, output, line)
				}
			}
		}
	})
}
