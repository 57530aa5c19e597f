//go:build linux

package tests

import (
	"regexp"
	"slices"
)

// This file has an estate with every kind of secret. Each kind has its own canary, so that a leak says which rule
// failed.

// The canaries, by where a route meets them.
var (
	inOutputs = []string{
		"cmarked01", "ctwin", "ccopied01", "cinobject1", "ckeycopy01", "ckeyinside", "cbyname01", "cinhost01",
	}
	inAttributes = []string{
		"cattribute1", "coldstate1", "cdatasource", "cending01", "cremoteout", "cremoteconf",
		"ccommand01", "cinjson01", "cindented1", "cowncopy01",
	}
	onHosts = []string{"ctagcopy01", "ctagmarked", "cuserdata1", "cdeclared1", "cgroupvar1", "cdeclmark1", "cinhost01"}

	inValues    = slices.Concat(inOutputs, inAttributes)
	everyCanary = slices.Concat(inValues, onHosts)
)

// In these files, <SECRET|HARMLESS> is what makes something secret, and what stands there in the harmless twin.
var secretEstate = map[string]string{
	"net.tfstate": `{"version": 4, "terraform_version": "1.11.5", "serial": 1, "lineage": "net", "outputs": {
		"marked": {"value": "cmarked01", "sensitive": <true|false>},
		"twin": {"value": "ctwin", "sensitive": <true|false>},
		"original": {"value": "ccopied01", "sensitive": <true|false>},
		"db": {"value": {"env": "production", "password": "cinobject1"}, "sensitive": <true|false>},
		"keys": {"value": {"ckeyinside": 1}, "sensitive": <true|false>},
		"passwords": {"sensitive": <true|false>, "value": [
			"ckeycopy01", "ccommand01", "cinjson01\"<", "BEGIN\ncindented1\nEND", "ctagcopy01", "cuserdata1"]}
	}, "resources": []}`,

	"app.tfstate": `{"version": 4, "terraform_version": "1.5.7", "serial": 1, "lineage": "app", "outputs": {
		"twin": {"value": "ctwin"},
		"url": {"value": "postgres://app:ccopied01@db"},
		"dsn": {"value": {"options": ["password=cinobject1"]}},
		"by_key": {"value": {"ckeycopy01": 1}},
		"ansible_become_<password|user>": {"value": "cbyname01"},
		"nodes": {"value": {"node": {"ip": "10.0.0.2", "ansible_ssh_<pass|user>": "cinhost01"}}},
		"stage": {"value": "production"}
	}, "resources": [
		{"type": "aws_instance", "name": "web", "instances": [{
			"attributes": {"id": "i-1", "private_ip": "10.0.0.1", "user_data": "login -pcuserdata1",
				"tags": {"Name": "web", "Copy": "ctagcopy01", "Own": "ctagmarked", "ckeycopy01": "x"},
				"tags_all": {"Own": "ctagmarked"}},
			"sensitive_attributes": [<[{"type": "get_attr", "value": "tags"}, {"type": "index", "value": "Own"}]|>]}]},
		{"type": "ansible_host", "name": "win", "instances": [{
			"attributes": {"name": "win", "groups": ["windows"],
				"variables": {"ansible_<password|user>": "cdeclared1", "licence": "cdeclmark1"}},
			"sensitive_attributes": [<[{"type": "get_attr", "value": "variables"}, {"type": "index", "value": "licence"}]|>]}]},
		{"type": "ansible_group", "name": "all", "instances": [{
			"attributes": {"name": "windows", "variables": {"ansible_become_<pass|user>": "cgroupvar1"}}}]},
		{"type": "acme_thing", "name": "a", "instances": [{
			"attributes": {"marked": "cattribute1", "admin_<password|name>": "cending01", "original": "cowncopy01",
				"id": "/things/COWNCOPY01/cowncopy01", "command": "mysql -pccommand01",
				"json": "{\"pw\":\"cinjson01\\\"\\u003c\"}", "cloud_init": "key: |\n  BEGIN\n  cindented1\n  END\n"},
			"sensitive_attributes": [
				<[{"type": "get_attr", "value": "marked"}], [{"type": "get_attr", "value": "original"}]|>]}]},
		{"type": "<random_password|random_string>", "name": "a", "instances": [{"attributes": {"result": "coldstate1"}}]},
		{"mode": "data", "type": "<vault_generic_secret|acme_lookup>", "name": "a", "instances": [{
			"attributes": {"data_json": "cdatasource"}, "sensitive_attributes": []}]},
		{"mode": "data", "type": "<terraform_remote_state|acme_remote>", "name": "a", "instances": [{"attributes": {
			"outputs": {"value": {"pw": "cremoteout"}, "type": ["object", {"pw": "string"}]},
			"config": {"value": {"key": "cremoteconf"}, "type": ["object", {"key": "string"}]}}}]}
	]}`,

	"values.yml": secretStates,
	"tfout.yml": "plugin: tfout.state.inventory\n" + secretStates + `
hosts:
  - {resources: aws_instance, vars: {script: user_data}}
  - {resources: ansible_host}
  - {output: app.nodes}
`,
}

const secretStates = `
states:
  - net=net.tfstate
  - source: app=app.tfstate
    attributes:
      a_marked: acme_thing.a.marked
      a_named: acme_thing.a.admin_<password|name>
      a_id: acme_thing.a.id
      a_command: acme_thing.a.command
      a_json: acme_thing.a.json
      a_cloud_init: acme_thing.a.cloud_init
      a_old: <random_password|random_string>.a.result
      a_data: data.<vault_generic_secret|acme_lookup>.a.data_json
      a_remote: data.<terraform_remote_state|acme_remote>.a.outputs.pw
      a_config: data.<terraform_remote_state|acme_remote>.a.config.key
`

var secretOrHarmless = regexp.MustCompile(`<([^<>|\n]*)\|([^<>|\n]*)>`)

// withSecrets writes the estate. withNoSecrets writes its twin, which has the same canaries as ordinary values.
func (b *box) withSecrets() *box   { return b.withEstate("$1") }
func (b *box) withNoSecrets() *box { return b.withEstate("$2") }

func (b *box) withEstate(side string) *box {
	for name, content := range secretEstate {
		b.write(name, secretOrHarmless.ReplaceAllString(content, side))
	}
	return b
}
