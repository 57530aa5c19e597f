//go:build linux

package tests

import (
	"crypto/sha256"
	"fmt"
	"os/user"
	"path/filepath"
	"strings"
	"testing"
)

type inventory object

func (b *box) inventory(args ...string) inventory {
	b.t.Helper()
	r := b.tfout(append([]string{"inventory"}, args...)...).ok()
	equal(b.t, r.stderr, "")
	if !strings.Contains(r.what, "--sensitive") {
		r.lacks(canary)
	}
	return decodeObject(r.stdout)
}

func (i inventory) hosts() object           { return i["_meta"].(object)["hostvars"].(object) }
func (i inventory) host(name string) object { vars, _ := i.hosts()[name].(object); return vars }
func (i inventory) allVars() object         { return i["all"].(object)["vars"].(object) }

func (i inventory) addresses() object {
	addresses := object{}
	for name := range i.hosts() {
		addresses[name] = i.host(name)["ansible_host"]
	}
	return addresses
}

func (i inventory) group(name string) string {
	group, _ := i[name].(object)
	return strings.Trim(fmt.Sprint(group["hosts"]), "[]")
}

func hostOutputs() object {
	return decodeObject(`{
		"bastion": "192.0.2.1", "web_ips": ["192.0.2.2", "", null, "192.0.2.3"], "dbs": {"db1": "db1.example.com:2222", "dbs": "10.0.0.9/24"},
		"nodes": {"n1": {"public_ip": "192.0.2.4", "private_ip": "10.0.0.4", "cpus": 2, "spot": true, "ansible_user": "admin", "environment": "e", "ansible_group": "blue"}},
		"app": {"list": [{"name": "l1", "ip": "192.0.2.5", "note": "{{ 6 * 7 }}"}, {"name": "twin", "ip": "192.0.2.6"}, {"name": "twin", "ip": "192.0.2.7"}]},
		"odd": [{"label": "o1", "net": {"v4": "192.0.2.8"}}], "one": {"ip": "192.0.2.9", "role": "cache"},
		"worker_public": ["192.0.2.10"], "worker_private": ["10.0.0.10"], "worker_names": ["w1"],
		"none": [], "url": "https://example.com/", "ini": "[web]\nhost\n", "secret_hosts": ["192.0.2.11"]}`)
}

const outputRules = `
hosts:
  - {output: bastion, group: bastion}
  - {output: web_ips, group: [web, frontend]}
  - output: dbs
  - output: nodes
  - output: app.list
  - {output: odd, name: label, address: net.v4}
  - {output: one, shape: host}
  - {output: worker_public, zip: {private_ip: worker_private, name: worker_names}}
  - {output: none, optional: true, group: empty}
`

func TestHostsFromOutputs(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("s", stateOf(hostOutputs()))
	b.write("tfout.yml", "source: s\ngroup_by: role"+outputRules)
	found := b.inventory()
	equal(t, found.addresses(), object{
		"bastion_output_bastion": "192.0.2.1", "192.0.2.2": "192.0.2.2", "192.0.2.3": "192.0.2.3", "db1": "db1.example.com", "dbs": "10.0.0.9", "n1": "192.0.2.4",
		"l1": "192.0.2.5", "twin_output_app_list_1": "192.0.2.6", "twin_output_app_list_2": "192.0.2.7", "o1": "192.0.2.8", "one": "192.0.2.9", "w1": "192.0.2.10",
	})
	equal(t, found.host("n1"), decodeObject(`{"ansible_host":"192.0.2.4","public_ip":"192.0.2.4","private_ip":"10.0.0.4","cpus":2,"spot":true,"ansible_user":"admin",
		"tf_environment":"e","ansible_group":"blue","tfout_public_ip":"192.0.2.4","tfout_private_ip":"10.0.0.4","tfout_resource":"output.nodes[\"n1\"]","tfout_state":"s"}`))
	equal(t, encode(found.host("db1")["ansible_port"]), "2222")
	for group, want := range map[string]string{"frontend": "192.0.2.2 192.0.2.3", "dbs_hosts": "db1 dbs", "nodes": "n1", "blue": "n1", "role_cache": "one", "empty": ""} {
		equal(t, found.group(group), want)
	}
	equal(t, found.allVars()["tfout_passed_over"], []any{"output.web_ips[1]", "output.web_ips[2]"})
	equal(t, found.allVars()["tfout_withheld"], []any{"secret_hosts"})
	equal(t, b.inventory("--address", "private").addresses()["w1"], "10.0.0.10")
	equal(t, decodeObject(b.tfout("--host", "one").ok().stdout), found.host("one"))
	b.tfout("--host", "onee").fails(3, `did you mean "one"`)

	equal(t, b.inventory("s").addresses(), object{})
	nested := b.piping(stateOf(object{"zones": [][]any{{"192.0.2.1"}, {object{"ip": "192.0.2.2", "groups": "a, b"}}}})).inventory("-", "--hosts-from", "zones")
	equal(t, []string{nested.group("zones"), nested.group("b")}, []string{"192.0.2.1 192.0.2.2", "192.0.2.2"})
	equal(t, b.inventory("s", "--hosts-from", "web_ips=web", "--only", "url").group("web"), "192.0.2.2 192.0.2.3")
	equal(t, b.inventory("s", "--hosts-from", "secret_hosts", "--only", "secret_hosts").group("secret_hosts"), "192.0.2.11")
	for rule, want := range map[string]string{
		"output: web_ip": `did you mean "web_ips"`, "output: app.lst": `did you mean "list"`, "{output: nodes, address: privat_ip}": `did you mean "private_ip"`,
		"{output: app.list, name: nme}": `did you mean "name"`, "{outpt: nodes}": `tfout.yml:2: hosts[0]: unknown key "outpt"`, "output: none": "holds no host",
		"output: one": "shape: host", "output: odd": "no field that looks like an address", "output: url": "does not hold an address", "output: ini": "tfout get ini",
		"output: secret_hosts": "is sensitive", "{output: web_ips, zip: {name: worker_names}}": "same length", "resources: aws_instanse": `did you mean "aws_instance"`,
		"{output: nodes, group: }": "group: cannot be empty", "resources: aws_instance": "no aws_instance resource", "{output: nodes, resources: x}": "either output or resources",
	} {
		b.write("tfout.yml", "source: s\nhosts: ["+rule+"]")
		if r := b.tfout("inventory"); r.fails(r.status, want).status == 0 {
			t.Errorf("%s succeeded", rule)
		}
	}
}

func declaredHosts() []instance {
	return []instance{
		resource("ansible_host.a", `{"name":"a","groups":["web","undeclared"],"variables":{"ansible_host":"192.0.2.1","pw":"`+canary+`","port_text":"8080"}}`).marking("variables", "pw"),
		resource("ansible_host.bare", `{"name":"bare","groups":null,"variables":null}`),
		resource("ansible_group.web", `{"name":"web","children":["edge"],"variables":{"tier":"{{ 1 }}"}}`),
		resource("ansible_group.all", `{"name":"all","children":null,"variables":{"everywhere":"yes"}}`),
		resource("ansible_host_var.strong", `{"inventory_hostname":"b","key":"x","value":"strong"}`),
		resource("ansible_host_var.weak", `{"inventory_hostname":"b","key":"y","value":"weak","variable_priority":10}`),
		resource("ansible_host.b", `{"inventory_hostname":"b","groups":["edge"],"vars":{"x":"own","y":"own"},"variable_priority":50}`),
		resource("ansible_group_var.edge", `{"inventory_group_name":"edge","key":"z","value":"1"}`),
		resource("aws_instance.a", `{"id":"i","public_ip":"192.0.2.1"}`),
	}
}

func TestHostsFromTheAnsibleProviders(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("s", stateIn("4", declaredHosts()...))
	found := b.inventory("s")
	equal(t, found.addresses(), object{"a": "192.0.2.1", "b": nil, "bare": nil})
	equal(t, []any{found.host("b")["x"], found.host("b")["y"], found.host("b")["tfout_resource"], found.host("a")["port_text"]}, []any{"strong", "own", "ansible_host.b", "8080"})
	equal(t, found["web"], decodeObject(`{"hosts":["a"],"children":["edge"],"vars":{"tier":{"__ansible_unsafe":"{{ 1 }}"}}}`))
	equal(t, found["edge"], decodeObject(`{"hosts":["b"],"vars":{"z":"1"}}`))
	equal(t, found.allVars(), object{"everywhere": "yes", "tfout_withheld": []any{"a.pw"}})
	equal(t, b.inventory("s", "--sensitive").host("a")["pw"], canary)
	b.write("old", stateIn("3", declaredHosts()[1:]...))
	equal(t, b.inventory("old").host("b")["y"], "own")

	b.write("other", stateIn("4", resource("ansible_host.x", `{"name":"a","variables":{"ansible_host":"192.0.2.2"}}`)))
	b.tfout("inventory", "s", "other").fails(1, "ansible_host.a in s", "ansible_host.x in other", "ansible_host differs")
	b.write("cycle", stateIn("4", append(declaredHosts(), resource("ansible_group.edge", `{"name":"edge","children":["web"]}`))...))
	b.tfout("inventory", "cycle").fails(1, "its own descendants")
}

func TestResourceRules(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	web := func(address string) instance {
		return resource("aws_instance.web", `{"id":"i-`+address+`","private_ip":"`+address+`","instance_type":"t3.small","user_data":"`+canary+`",
			"tags":{"Name":"web","Token":"`+canary+`"},"tags_all":{"Name":"web","Token":"`+canary+`"}}`).marking("user_data").marking("tags", "Token")
	}
	b.write("eu", stateIn("4", web("10.0.0.1"),
		resource("acme_vm.a", `{"id":"1","label":"custom","nics":[{"ip":"127.0.0.1"},{"ip":"10.0.0.2"}]}`).at(`module.m["a-b"]`, nil),
		resource("acme_vm.a", `{"id":"2","label":"custom","nics":[{"ip":"10.0.0.3"}]}`).at(`module.m["a_b"]`, nil),
		resource("terraform_data.d", `{"id":"3","input":{"value":{"ip":"host.example.com"},"type":["object",{"ip":"string"}]}}`)))
	b.write("us", stateIn("4", web("10.1.0.1")))
	b.write("net", stateIn("4", resource("aws_eip.a", `{"instance":"i-10.1.0.1","public_ip":"192.0.2.1"}`)))
	b.write("tfout.yml", `
source: eu
group_by: [instance_type, user_data, tags]
hosts:
  - {resources: "aws_*", group: cloud, vars: {size: instance_type, script: user_data}}
  - {resources: acme_vm, name: label, address: "nics[].ip"}
  - {resources: terraform_data, address: input.ip}`)
	found := b.inventory()
	equal(t, found.addresses(), object{
		"web": "10.0.0.1", "terraform_data_d": "host.example.com",
		"custom_module_m_a_b_acme_vm_a_" + shortHash(`module.m["a-b"].acme_vm.a`): "10.0.0.2", "custom_module_m_a_b_acme_vm_a_" + shortHash(`module.m["a_b"].acme_vm.a`): "10.0.0.3",
	})
	equal(t, []any{found.host("web")["size"], found.group("instance_type_t3_small"), found.group("tags_Name_web")}, []any{"t3.small", "web", "web"})
	equal(t, found.allVars()["tfout_withheld"], []any{"web.script", "web.tfout_tags"})
	equal(t, b.inventory("--sensitive").host("web")["script"], canary)

	wholeMap := b.piping(stateIn("4", web("10.0.0.1").marking("tags")))
	equal(t, wholeMap.inventory("-", "--group-by", "tags_all").addresses(), object{"aws_instance_web": "10.0.0.1"})

	b.tfout("inventory", "eu", "us").fails(1, "aws_instance.web in eu", "aws_instance.web in us", "name the states")
	equal(t, b.inventory("eu=eu", "us=us", "net").addresses(), object{"web_aws_instance_web_eu": "10.0.0.1", "web_aws_instance_web_us": "192.0.2.1"})
	equal(t, b.inventory("us", "./us").addresses(), object{"web": "10.1.0.1"})
	b.tfout("inventory", "us", "--group-by", "tags.Nmae").fails(1, `did you mean "Name"`)
	b.tfout("inventory", "us", "--group-by", "instance_typ").fails(1, `did you mean "instance_type"`)
	b.piping(stateIn("4", web("10.0.0.1").marking("private_ip"))).tfout("inventory", "-").fails(1, "marked sensitive")
	b.piping(stateIn("4", resource("aws_instance.a", `{"id":"i"}`))).tfout("inventory", "-").fails(3, "no outputs, and no host", "aws_instance.a")
}

func TestRuleWithItsOwnJoinStateAndPreference(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	for i, name := range []string{"one", "two"} {
		b.write(name, stateIn("4", resource("acme_server.a", `{"id":"1","label":"`+name+`","nics":[{"ip":"10.0.0.1"}]}`),
			resource("acme_floating_ip.a", fmt.Sprintf(`{"server_id":1,"ip":"192.0.2.%d"}`, i+1))))
	}
	b.write("tfout.yml", `
states: [one=one, two=two]
hosts:
  - &rule
    resources: acme_server
    state: one
    name: label
    private_ip: nics[].ip
    joins: [{resources: acme_floating_ip, key: server_id, equals: id, public_ip: ip, prefer: true}]
  - {<<: *rule, state: two, address: private}`)
	found := b.inventory()
	equal(t, found.addresses(), object{"one": "192.0.2.1", "two": "10.0.0.1"})
	equal(t, found.host("two")["tfout_public_ip"], "192.0.2.2")
}

func shortHash(text string) string { return fmt.Sprintf("%.3x", sha256.Sum256([]byte(text))) }

func TestInventoryOfOutputsStopsEarly(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	state := stateOf(object{"ips": []string{"192.0.2.1"}}, slicesOf(1000, object{"type": "other", "padding": noise(1000)})...)
	b.write("s", state[:len(state)-100]+"damage")
	b.sh("touch -d yesterday s").ok()
	equal(t, b.inventory("s", "--hosts-from", "ips").group("ips"), "192.0.2.1")
	b.tfout("inventory", "s").fails(1, "cut off")
}

func TestAnsibleReadsEveryKindOfHost(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		yor := func(name, repository string) instance {
			return resource("aws_instance."+name, `{"id":"`+name+`","private_ip":"10.9.0.1","tags":{"git_repo":"modules","git_file":"vm/main.tf",
				"yor_trace":"4f2a-`+name+`","git_caller_repo":"`+repository+`"}}`)
		}
		b.write("machines", stateIn("4", append(fleet(), yor("shop1", "shop-infra"), yor("shop2", "shop-infra"), yor("blog", "2024.blog"))...))
		b.write("declared", stateIn("4", declaredHosts()...))
		b.write("outputs", stateOf(hostOutputs()))
		config := b.write("project/inventory.yml", "#!/usr/bin/env -S tfout inventory --config\nplugin: tfout.state.inventory\n"+
			"states: [my-machines=../machines, ../declared, ../outputs]\ngroup_by: [tags, zone, tags.git_caller_repo]"+outputRules+"  - resources: '*'\n")
		want := b.inventory("--config", config)
		b.sh("mkdir linked; ln -s " + binary + " linked/terraform").ok()
		for _, source := range []string{binary, "linked/terraform", config} {
			listed := b.with("TFOUT_CONFIG=" + config).sh("ansible-inventory --list -i " + source).ok()
			equal(t, listed.stderr, "")
			equal(t, inventory(decodeObject(listed.stdout)).addresses(), want.addresses())
		}
		equal(t, len(want.hosts()), len(fleetAddresses)+3+12+3+1)
		b.play("- hosts: tags_git_caller_repo_shop_infra\n  tasks: [debug: {msg: 'from {{ tfout_tags.git_file }}'}]", "-i", config).ok().
			has("aws_instance_shop1", "aws_instance_shop2", "from vm/main.tf").lacks("blog", "WARNING")

		b.sh("rm machines").ok()
		equal(t, b.sh("ansible-inventory --list -i "+config).has("no such file").status != 0, true)
	})
}

func TestPlaybookReachesHostsOverSSH(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		address, key := sshd(t)
		b = b.withTerraform().onPath(filepath.Dir(tool(t, "shells/bin/ssh"))).with("ANSIBLE_SSH_ARGS=-F none -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no")
		b.write("main.tf", fmt.Sprintf(`
output "nodes" {
  value = { for i in [1, 2] : "node${i}" => { ip = "127.0.0.${i}", ansible_port = %s, ansible_user = %q, ansible_ssh_private_key_file = %q } }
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
