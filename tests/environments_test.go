//go:build linux

package tests

import (
	"path/filepath"
	"strings"
	"testing"
)

// withEnvironments has one stack for prod and for dev, and a network stack that adds up with either.
func (b *box) withEnvironments() *box {
	b.write("prod", stateOf(object{"url": "prod", "port": 1, "secret": "p", "replica": "r", "secret_extra": canary}))
	b.write("dev", stateOf(object{"url": "dev", "port": 1, "secret": "d"}))
	b.write("net", stateOf(object{"vpc": "v", "cidr": "c", "port": 2}))
	return b
}

func TestProdThenDevInAShell(t *testing.T) {
	t.Parallel()
	b := newBox(t).withEnvironments().onPath(filepath.Dir(tool(t, "shells/bin/fish")))

	for _, script := range []string{
		`for s in net prod dev; do eval "$(tfout env $s --sensitive)"; done; env`,
		`fish -c 'for s in net prod dev; tfout env $s --sensitive --format fish | source; end; env'`,
		`pwsh -Command 'foreach ($s in "net", "prod", "dev") {
			tfout env $s --sensitive --format powershell | Out-String | Invoke-Expression }; env'`,
		"tfout exec net -- tfout exec prod -- tfout exec dev -- env",
	} {
		b.sh(script).ok().has("TF_OUT_URL=dev", "TF_OUT_VPC=v", "another environment: TF_OUT_REPLICA, TF_OUT_SECRET_EXTRA").
			lacks(canary, "TF_OUT_REPLICA=")
	}
}

func TestProdThenDevInAPlay(t *testing.T) {
	eachAnsible(t, everyAnsible, func(_ *testing.T, b *box, _ string) {
		b.withEnvironments().installed().play(`
- hosts: localhost
  tasks:
    - tfout.state.load_terraform_vars: {source: net}
    - tfout.state.load_terraform_vars: {source: dev}
    - tfout.state.load_terraform_vars: {source: prod}
    - tfout.state.load_terraform_vars: {source: prod, only: [url, port]}
    - tfout.state.load_terraform_vars: {source: dev, namespace: dev}
    - assert: {that: ["[vpc, url, replica, dev.url] == ['v', 'prod', 'r', 'dev']"]}
    - tfout.state.load_terraform_vars: {source: dev}
`, "-v").has("All assertions passed", "failed=1", "replica, secret_extra", "`namespace`").lacks(canary)
	})
}

// environmentWith has a host of its own in the group web, which both environments give a variable.
func environmentWith(host string, values object) string {
	state := decodeObject(stateIn("4",
		resource("ansible_host.a", `{"name":"`+host+`","groups":["web"]}`),
		resource("ansible_group.web", `{"name":"web","variables":{"on_web":"`+host+`","only_`+host+`":"x"}}`)))
	state["outputs"] = decodeObject(stateOf(values))["outputs"]
	return encode(state)
}

func TestTwoInventories(t *testing.T) {
	eachAnsible(t, everyAnsible, func(_ *testing.T, b *box, _ string) {
		b = b.withEnvironments().installed()
		b.write("prod", environmentWith("p1", object{"url": "prod", "port": 1, "replica": "r", "secret": canary}))
		b.write("dev", environmentWith("d1", object{"url": "dev", "port": 1}))
		b.write("clash", environmentWith("p1", object{"other": 1}))
		for _, name := range []string{"prod", "dev", "net", "clash"} {
			b.write(name+".yml", "plugin: tfout.state.inventory\ncompose: {composed: replica}\nsource: "+name)
			b.write(name+"-in-app.yml", "plugin: tfout.state.inventory\nstates: [{group: app, source: "+name+"}]")
			b.write(name+".sh", "#!/usr/bin/env -S tfout inventory --config\nsource: "+name)
		}
		b.write("later.ini", "[all:vars]\nvpc=static")

		const apart = `
- hosts: localhost
  vars: {p: "{{ hostvars.p1 }}", d: "{{ hostvars.d1 }}"}
  tasks:
    - assert:
        that:
          - "[p.url, p.on_web, p.replica, d.url, d.on_web] == ['prod', 'p1', 'r', 'dev', 'd1'] and p.secret is defined"
          - "['replica', 'secret', 'composed', 'only_p1'] | intersect(d) | length == 0 and p.only_d1 is undefined"
          - url is undefined and secret is undefined
`
		b.play(apart, "-i", "prod.yml", "-i", "dev.yml").ok().lacks("differently")
		b.play(apart, "-i", "dev-in-app.yml", "-i", "prod-in-app.yml").ok()

		b.play(`
- hosts: p1
  tasks: [assert: {that: ["[url, cidr, port, vpc] == ['prod', 'c', 1, 'static']", secret is defined]}]
`, "-i", "prod.yml", "-i", "net.yml", "-i", "later.ini").ok().has("All assertions passed", "port")

		b.play(playOnAll, "-i", "prod.yml", "-i", "clash.yml").stopped("both have a host called p1")
		b.play(playOnAll, "-i", "prod.yml", "-i", "prod-in-app.yml").ok().has("ran on p1")

		b.write("group_vars/all.yml", "port: 9")
		b.write("prod", strings.ReplaceAll(b.read("prod"), "web", "front"))
		b.play(`
- hosts: localhost
  tasks: [assert: {that: ["[hostvars.p1.url, hostvars.d1.url, hostvars.p1.port] == ['prod', 'dev', 9]"]}]
`, "-i", "prod.sh", "-i", "dev.sh").ok().has("All assertions passed")
	})
}

func TestAStatesSettingsForAllStayOffTheController(t *testing.T) {
	eachAnsible(t, everyAnsible, func(_ *testing.T, b *box, _ string) {
		b.write("s", stateIn("4",
			resource("ansible_host.a", `{"name":"a"}`), resource("ansible_host.b", `{"name":"b","groups":["db"]}`),
			resource("ansible_group.all", `{"name":"all","variables":{"ansible_shell_executable":"/absent","zone":"z"}}`),
			resource("ansible_group.db", `{"name":"db","variables":{"ansible_shell_executable":"/db"}}`)))
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s")

		b.installed().play(`
- hosts: localhost
  tasks:
    - command: "true"
    - assert:
        that: >-
          [zone, hostvars.a.ansible_shell_executable, hostvars.b.ansible_shell_executable]
          == ['z', '/absent', '/db']
`, "-i", "tfout.yml").ok()
	})
}
