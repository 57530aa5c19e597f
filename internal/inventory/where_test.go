package inventory_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/environ"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func server(address, name, more string) testkit.Instance {
	return resource(address, fmt.Sprintf(`{"id":"i-%s","private_ip":"10.0.0.%d","tags":{"Name":"%[1]s"%[3]s}`,
		name, len(name), more))
}

func modules(t *testing.T) estate {
	return oneState(t,
		server("aws_instance.gate", "gate", `},"instance_state":"running","cpu":2`),
		server("aws_instance.web", "eu0", `,"Role":"web"},"instance_state":"running","cpu":4`).At(`module.app["eu"]`, 0),
		server("aws_instance.web", "eu1", `,"Role":"web"},"instance_state":"stopped","cpu":4`).At(`module.app["eu"]`, 1),
		server("aws_instance.web", "us0", `,"Role":"api"},"instance_state":"running","cpu":4`).At(`module.app["us"]`, 0),
		server("aws_instance.db", "db", `,"Role":"db"},"instance_state":"running"`).At(`module.app["us"].module.db`, nil),
		server("aws_instance.web", "apple", `},"instance_state":"running"`).At("module.apple", nil),
		resource("aws_eip.a", `{"public_ip":"192.0.2.1","private_ip":"10.0.0.9"}`).At(`module.app["eu"]`, nil))
}

func TestRulesSelect(t *testing.T) {
	for rule, want := range map[string]string{
		`resources: aws_instance.gate`:                      "gate",
		`resources: 'module.app["eu"].aws_instance.web'`:    "eu0 eu1",
		`resources: 'module.app["eu"].aws_instance.web[1]'`: "eu1",
		`resources: 'module.app["us"].*'`:                   "db us0",
		`resources: 'module.app[*].aws_instance.web[0]'`:    "eu0 us0",
		`resources: module.app`:                             "db eu0 eu1 us0",
		`resources: "*.web"`:                                "apple eu0 eu1 us0",

		`resources: aws_instance, where: {instance_state: running, tags.Role: [web, api]}`: "eu0 us0",
		`resources: aws_instance, where: {tags.Role: null}`:                                "apple gate",
		`resources: aws_instance, where: {tags.Name: "eu*"}`:                               "eu0 eu1",
		`resources: aws_instance, where: {tags.Name: ["??[1-9]", db]}`:                     "db eu1",
		`resources: aws_instance, where: {tags.Role: {not: db}}`:                           "apple eu0 eu1 gate us0",
		`resources: aws_instance, where: {tags.Role: {not: [null, "w*"]}}`:                 "db us0",
		`resources: aws_instance, where: {module: 'app["eu"]', resource: web}`:             "eu0 eu1",
		`resources: aws_instance, where: {cpu: 2}`:                                         "gate",
		`resources: aws_instance, where: {module: app, tags.Role: db}`:                     "db",
	} {
		t.Run(rule, func(t *testing.T) {
			found := modules(t).list("source: s\nhosts: [{" + rule + "}]")
			equal(t, strings.Join(testkit.KeysOf(found.Hosts()), " "), want)
			equal(t, found.AllVars()["tfout_passed_over"], nil)
		})
	}
}

func TestRulesThatSelectNothing(t *testing.T) {
	for rule, want := range map[string]string{
		`resources: "module.ap.*"`:                                  "the machines are aws_instance.gate",
		`resources: aws_instance, where: {instance_state: pending}`: "the values of instance_state include running, stopped",
	} {
		modules(t).refuses("source: s\nhosts: [{"+rule+"}]", outputs.ErrNoOutput, want)
	}
	modules(t).refuses("source: s\nhosts: [{resources: aws_instance, where: {tags.Rol: web}}]", nil, `did you mean "Role"`)
	modules(t).refuses("source: s\nhosts: [{resources: aws_instance, where: {tags.Rol: {not: db}}}]", nil, `"Role"`)
	modules(t).refuses("source: s\nhosts: [{resources: aws_instance, where: {cpu: {nor: 2}}}]", fault.ErrUsage, `"not"`)
	modules(t).refuses("source: s\nhosts: [{resources: ansible_host, where: {a: b}}]", fault.ErrUsage, "takes only")
}

func TestWhereOnAnOutput(t *testing.T) {
	nodes := newEstate(t, map[string]string{"s": testkit.StateOf(testkit.DecodeObject(
		`{"nodes":{"a":{"ip":"10.0.0.1","up":true},"b":{"ip":"10.0.0.2","up":false}}}`))})
	equal(t, nodes.list("source: s\nhosts: [{output: nodes, where: {up: true}}]").Addresses(), object{"a": "10.0.0.1"})
}

func TestSet(t *testing.T) {
	found := modules(t).list(`
source: s
hosts:
  - {resources: aws_instance, set: {ansible_user: ubuntu, ports: [80, 443], big: 12345678901234567890}}
  - {resources: aws_instance.gate, group: gates, set: {ansible_user: admin, ansible_host: gate.example.com}}`)

	equal(t, testkit.Encode([]any{found.Host("db")["ansible_user"], found.Host("db")["ports"], found.Host("db")["big"]}),
		`["ubuntu",[80,443],12345678901234567890]`)
	equal(t, []any{found.Host("gate")["ansible_user"], found.Addresses()["gate"]}, []any{"admin", "gate.example.com"})
}

func TestGroupByModule(t *testing.T) {
	found := modules(t).list("source: s\ngroup_by: module")
	for group, want := range map[string]string{
		"module_app": "db eu0 eu1 us0", "module_app_eu": "eu0 eu1", "module_app_us_module_db": "db", "module_apple": "apple",
	} {
		equal(t, found.Group(group), want)
	}

	own := oneState(t, server("aws_instance.a", "a", `},"module":"own"`).At("module.outer", nil))
	found = own.list("source: s\ngroup_by: module")
	equal(t, []any{found.Group("module_own"), found["module_outer"]}, []any{"a", nil})
}

func TestJinjaUnderSetIsATemplate(t *testing.T) {
	state := modules(t)
	state.env = environ.Env{"STAGE": "prod", "ODD": "{{ 6 * 7 }}"}
	const rule = "source: s\nhosts:\n- resources: aws_instance.gate\n  set: "
	gate := state.list(rule + `{a: "{{ x }}-${STAGE}", list: ["{{ y }}", 1], text: "${ODD}", both: "{{ x }} ${ODD}"}`).
		Host("gate")

	text := object{"__ansible_unsafe": "{{ 6 * 7 }}"}
	equal(t, testkit.Encode([]any{gate["a"], gate["list"]}), `["{{ x }}-prod",["{{ y }}",1]]`)
	equal(t, gate["text"], text)
	equal(t, gate[strings.Trim(strings.TrimPrefix(gate["both"].(string), "{{ x }}"), "{ }")], text)

	state.refuses(rule+`{a: "{{ '${ODD}' }}"}`, fault.ErrUsage, "${ODD} is inside Jinja")
}
