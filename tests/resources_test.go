//go:build linux

package tests

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// dataSourceInKeyedModule needs no provider but the built-in one.
const dataSourceInKeyedModule = `
-- network/main.tf --
output "zones" { value = { "eu-1" = { size = 9007199254740993, note = "{{ 6 * 7 }}" } } }
-- app/main.tf --
module "site" {
  source   = "./site"
  for_each = toset(["a.b", "$${x} \"q\""])
}
resource "terraform_data" "token" { input = sensitive("` + canary + `") }
-- app/site/main.tf --
data "terraform_remote_state" "network" {
  backend = "local"
  config  = { path = "../network/terraform.tfstate" }
}
`

func appliedWithDataSource(b *box, program string) *box {
	testkit.Unpack(b.dir, dataSourceInKeyedModule)
	b = b.withTerraform()
	b.in("network").sh(program + " apply -auto-approve").ok()
	b.in("app").sh(program + " init; " + program + " apply -auto-approve").ok()
	return b
}

func TestAddressesAreThoseOfStateList(t *testing.T) {
	t.Parallel()
	const encrypted = `TF_ENCRYPTION=key_provider "pbkdf2" "k" { passphrase = "sixteen or more letters" }
method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
state { method = method.aes_gcm.m }
remote_state_data_sources {
  default { method = method.aes_gcm.m }
}`

	for program, b := range map[string]*box{"terraform": newBox(t), "tofu": newBox(t).with(encrypted)} {
		b = appliedWithDataSource(b, program).in("app")
		equal(t, strings.Contains(b.read("terraform.tfstate"), "encrypted_data"), program == "tofu")

		listed := slices.Sorted(strings.Lines(b.tfout("list", "--resources").ok().stdout))
		equal(t, listed, slices.Sorted(strings.Lines(b.sh(program+" state list").ok().stdout)))
		b.tfout("get", "--resource", strings.TrimSpace(listed[0])+`.outputs.zones["eu-1"].size`).prints("9007199254740993\n")
	}
}

func TestPlaybookGetsAnAttributeOnEveryRoute(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		const zone = `module.site["a.b"].data.terraform_remote_state.network.outputs.zones.eu-1`
		b = appliedWithDataSource(b, "tofu")
		b.tfout("install").ok()
		b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: app\nrelease: from_inventory\n"+
			"attributes: {from_inventory: '"+zone+"', token: terraform_data.token.output}")

		b.play(`
- hosts: localhost
  vars:
    address: '`+zone+`'
    from_lookup: "{{ lookup('tfout.state.resource', address, source='app') }}"
  tasks:
    - assert: {that: ["token is defined", "tfout_withheld is undefined"]}
    - tfout.state.load_terraform_vars:
        source: app
        attributes: {from_action: "{{ address }}", token: terraform_data.token.output}
    - assert:
        that:
          - from_action == from_inventory and from_action == from_lookup
          - from_action.size == 9007199254740993 and from_action.note | length == 11
          - token | length == `+strconv.Itoa(len(canary))+`
          - query('tfout.state.resource', 'aws_vpc.none.id', source='app', default=[]) == [[]]
          - lookup('tfout.state.output', 'none', source='network', default=5) == 5
    - debug: {msg: "{{ lookup('tfout.state.resource', address, source='absent', default=1) }}"}
      ignore_errors: true
`, "-i", "tfout.yml", "-vvv").ok().has("absent: no such file").lacks(canary)
	})
}
