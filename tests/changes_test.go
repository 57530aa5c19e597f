//go:build linux

package tests

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// fleetStack has a machine for each entry of var.fleet. A new image replaces it, and a new role updates it. With
// var.pause, the apply lasts long enough to save in the middle.
const fleetStack = `
terraform {
  backend %q {}
}
variable "fleet" { type = map(object({ image = string, role = string })) }
variable "pause" { default = 0 }
resource "terraform_data" "web" {
  for_each         = var.fleet
  triggers_replace = each.value.image
  input            = { name = each.key, ip = "${each.key}.example.test", role = each.value.role }
}
resource "terraform_data" "slow" {
  triggers_replace = var.pause
  depends_on       = [terraform_data.web]
  provisioner "local-exec" { command = "sleep ${var.pause}" }
}
variable "late" { default = {} }
resource "terraform_data" "late" {
  for_each   = var.late
  depends_on = [terraform_data.slow]
  input      = { name = each.key, ip = "${each.key}.example.test", role = "web" }
  provisioner "local-exec" { command = each.value }
}
output "count" { value = length(var.fleet) }
`

const fleetConfig = `
plugin: tfout.state.inventory
source: .
hosts:
  - {resources: terraform_data, where: {input.name: "*"}, name: input.name, address: input.ip, vars: {role: input.role}}
`

// setFleet takes NAME:IMAGE:ROLE for each machine.
func (b *box) setFleet(more object, machines ...string) {
	fleet := object{}
	for _, machine := range machines {
		parts := strings.Split(machine, ":")
		fleet[parts[0]] = object{"image": parts[1], "role": parts[2]}
	}
	b.write("terraform.tfvars.json", encode(testkit.With(object{"fleet": fleet}, more)))
}

var playedOn = regexp.MustCompile(`"msg": "played on (\w+ \w+)"`)

// playsOn runs a play on a group, and returns each host that it ran on, with what happened to it.
func (b *box) playsOn(group string) string {
	b.t.Helper()
	log := b.play(`
- hosts: `+group+`
  gather_facts: false
  tasks:
    - debug:
        msg: played on {{ inventory_hostname }} {{ group_names | select('match', 'tfout_.*(ated|aced|ing)$') | join }}`,
		"-i", "tfout.yml").ok().stdout

	var hosts []string
	for _, match := range playedOn.FindAllStringSubmatch(log, -1) {
		hosts = append(hosts, strings.Replace(match[1], "tfout_", "", 1))
	}
	slices.Sort(hosts)
	return strings.Join(hosts, ", ")
}

func TestAPlayRunsOnExactlyWhatARealApplyChanged(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"terraform", "tofu"} {
		for backend, newStore := range map[string]func(testing.TB) store{"local": localStore, "s3": versionedS3Store} {
			t.Run(program+" "+backend, func(t *testing.T) {
				t.Parallel()
				b, settings := newBox(t).withTerraform().withAnsible("2.20"), newStore(t).at("app")
				if backend == "s3" {
					settings["use_lockfile"] = true
				}
				b.write("main.tf", fmt.Sprintf(fleetStack, backend))
				b.write("prod.tfbackend", tfbackend(settings))
				b.write("tfout.yml", fleetConfig)
				apply, since := program+" apply -auto-approve", b.with("TFOUT_SINCE=previous")

				b.setFleet(nil, "same:1:web", "replaced:1:web", "updated:1:web", "destroyed:1:web")
				b.sh("tfout install; " + program + " init -backend-config=prod.tfbackend; " + apply).ok()
				since.tfout("inventory").fails(3, "`none`")

				// These three are in the version that is saved in the middle, and late is not.
				slow := object{"pause": 21, "late": object{"late": "true"}}
				b.setFleet(slow, "same:1:web", "replaced:2:web", "updated:1:db", "created:1:web")
				b.sh(program + " plan -out=plan; " + program + " show -json plan >plan.json").ok()
				equal(t, b.with("TFOUT_PLAN=plan.json").playsOn("tfout_leaving"), "destroyed leaving, replaced leaving")
				b.tfout("inventory", "--since", "plan.json").fails(1, "has not been applied")
				b.sh(program + " apply plan").ok()
				if backend == "s3" {
					equal(t, strings.Count(b.tfout("history").ok().stdout, " apply ") >= 3, true)
				}

				const changed = "created created, late created, replaced replaced, updated updated"
				equal(t, since.playsOn("tfout_changed"), changed)
				equal(t, b.with("TFOUT_SINCE=plan.json").playsOn("tfout_changed"), changed)
				b.tfout("inventory", "--plan", "plan.json").fails(1, "has been applied")

				b.sh(apply).ok().has("0 added, 0 changed, 0 destroyed")
				equal(t, since.playsOn("tfout_changed"), changed)

				slow["late"] = object{"late": "true", "tainted": "false"}
				b.setFleet(slow, "same:1:web", "replaced:3:web", "updated:1:db", "created:1:web")
				b.sh("! " + apply).ok()
				equal(t, since.playsOn("tfout_changed"), "replaced replaced, tainted created")
			})
		}
	}
}

func TestAHostFromAnOutputIsConfiguredAgainAfterItWasDrained(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerraform().withAnsible("2.20")
	b.write("main.tf", fmt.Sprintf(fleetStack, "local")+
		`output "web" { value = { for name, machine in terraform_data.web : name => machine.output.ip } }`)
	b.write("tfout.yml", "{plugin: tfout.state.inventory, source: ., hosts: [output: web]}")
	b.setFleet(nil, "same:1:web", "replaced:1:web")
	b.sh("tfout install; tofu init; tofu apply -auto-approve").ok()

	b.setFleet(nil, "same:1:web", "replaced:2:web")
	b.sh("tofu plan -out=plan; tofu show -json plan >plan.json").ok()
	equal(t, b.with("TFOUT_PLAN=plan.json").playsOn("tfout_leaving"), "replaced leaving")
	b.sh("tofu apply plan").ok()
	equal(t, b.with("TFOUT_SINCE=previous").playsOn("tfout_changed"), "replaced updated")
}

// A plan's prior_state has the new value of each output that it can compute, and so is not the state before it.
func TestAnAppliedPlanKnowsTheOutputsThatChanged(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"terraform", "tofu"} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			b := newBox(t).withTerraform()
			b.write("main.tf", `
variable "n" { type = number }
output "web" { value = { same = "192.0.2.9", "web${var.n}" = "192.0.2.${var.n}" } }
output "added" { value = var.n == 1 ? null : "a" }
output "removed" { value = var.n == 1 ? false : null }
output "same" { value = [toset([12345678901234567890123, 0.1, 1 / 3, 1e30]), { "<é>" = null }, tolist([])] }
output "password" {
  value     = "`+canary+`-${var.n}"
  sensitive = true
}`)
			b.write("tfout.yml", "{source: ., hosts: [output: web]}")
			diff := func(args ...string) string { return b.tfout(append([]string{"diff"}, args...)...).ok().stdout }
			plan := func(flags string) {
				b.sh(program + " plan -out=plan " + flags + "; " + program + " show -json plan >plan.json").ok()
			}

			b.sh(program + " apply -auto-approve -var n=1").ok()
			plan("-var n=2")
			b.tfout("diff", "--since", "plan.json").fails(1, "has not been applied")
			b.tfout("diff", "--plan", "plan.json", "--only", "web").ok()
			pending := diff("--plan", "plan.json")
			testkit.Has(t, pending, "added", "removed", "password", "web1", "web2")
			equal(t, strings.Contains(pending, canary), false)

			b.sh(program + " apply plan").ok()
			equal(t, []string{diff("--since", "plan.json"), diff("--since", "previous")}, []string{pending, pending})
			equal(t, b.inventory("--since", "plan.json").Group("tfout_created"), "web2")
			b.tfout("diff", "--plan", "plan.json").fails(1, "has been applied")

			plan("-var n=3 -destroy")
			b.tfout("diff", "--since", "plan.json").fails(1, "has not been applied")
			equal(t, b.inventory("--plan", "plan.json").Group("tfout_leaving"), "same web2")
		})
	}
}

func TestABaselineSurvivesAFailedPlayAndTwoApplies(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerraform().withAnsible("2.20")
	b.write("main.tf", fmt.Sprintf(fleetStack, "local"))
	b.write("tfout.yml", fleetConfig)
	b.write("site.yml", "[{hosts: tfout_changed, gather_facts: false, tasks: [assert: {that: works | bool}]}]")
	const pipeline = `tofu apply -auto-approve
		export TFOUT_SINCE=$(test -e done.json && echo done.json || echo none)
		tfout inventory --format baseline -o next.json
		ansible-playbook -i tfout.yml site.yml -e works=$WORKS && mv next.json done.json`

	b.setFleet(nil, "a:1:web", "b:1:web", "c:1:web")
	b.with("WORKS=yes").sh("tfout install; tofu init\n" + pipeline).ok()
	b.setFleet(nil, "a:1:web", "b:2:web", "c:1:web")
	equal(t, b.with("WORKS=no").sh(pipeline).has("fatal: [b]").status != 0, true)
	b.setFleet(nil, "a:1:web", "b:2:web", "c:1:db", "d:1:web")
	b.sh("tofu apply -auto-approve").ok()

	const changed = "b replaced, c updated, d created"
	equal(t, b.with("TFOUT_SINCE=done.json").playsOn("tfout_changed"), changed)

	// A baseline knows a state by its lineage, wherever that is kept.
	want := b.tfout("diff", "--since", "done.json").ok().has("replaced", "updated", "created").stdout
	groups := func(b *box, flags ...string) []string {
		listed := b.inventory(append(flags, "--since", "done.json", "--config", "tfout.yml")...)
		return []string{listed.Group("tfout_created"), listed.Group("tfout_replaced"), listed.Group("tfout_updated")}
	}
	for backend, newStore := range stores {
		t.Run(backend, func(t *testing.T) {
			s, b := newStore(t), b.under(t)
			s.put("app", b.read("terraform.tfstate"))
			equal(t, groups(b, s.flags("app")...), []string{"d", "b", "c"})
			b.tfout(append([]string{"diff", "--since", "done.json", "--config", "tfout.yml"}, s.flags("app")...)...).prints(want)
		})
	}

	b.with("WORKS=yes").sh(pipeline).ok()
	equal(t, b.with("TFOUT_SINCE=done.json").playsOn("tfout_changed"), "")
}

func TestPreviousIsAnErrorWhereTheStoreCannotShowIt(t *testing.T) {
	t.Parallel()
	unlocked, unversioned, none := versionedS3Store(t), s3Store(t), consulStore(t)
	for _, s := range []store{unlocked, unversioned, none} {
		s.put("app", stateOf(object{"a": 1}))
		s.put("app", stateOf(object{"a": 2}))
		newBox(t).tfout(append([]string{"diff", "--since", "previous"}, s.flags("app")...)...).fails(1, "--format baseline")
	}

	// A baseline is no help for an apply that has been made already.
	newBox(t).tfout(append([]string{"diff", "--since", "previous"}, unlocked.flags("app")...)...).
		fails(1, "give the serial from before the apply")
}

func TestAnEarlierVersionIsDecrypted(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerraform()
	b.write("main.tf", `
terraform {
  encryption {
    key_provider "pbkdf2" "k" { passphrase = "a made-up phrase of some length" }
    method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
    state { method = method.aes_gcm.m }
  }
}
variable "size" {}
output "size" { value = var.size }`)
	b.sh(
		"tofu apply -auto-approve -var size=small; cp terraform.tfstate saved; tofu apply -auto-approve -var size=large",
	).ok()

	b.sh("cat terraform.tfstate.backup").ok().lacks("small")
	b.tfout("get", "size", "--at", "previous").prints("small")
	for _, base := range []string{"previous", "saved"} {
		b.tfout("diff", "--since", base).ok().has(`"small"  "large"`)
	}
}

func TestPreviousAmongManyVersionsInS3(t *testing.T) {
	t.Parallel()
	s := versionedS3Store(t)
	for serial := range 300 {
		s.apply("app", strings.Replace(stateOf(object{"a": serial}), `"serial":7`, fmt.Sprintf(`"serial":%d`, serial), 1))
	}

	front := serve(t, "http", forwardTo("http://"+s.address))
	flags := backendFlags("s3", s.settings(front.Address, "app", s.credential))
	newBox(t).tfout(append([]string{"get", "a", "--at", "previous"}, flags...)...).prints("298\n")
	if requests := len(front.Seen("")); requests > 12 {
		t.Errorf("it made %d requests", requests)
	}
}
