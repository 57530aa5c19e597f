//go:build linux

package tests

import (
	"strings"
	"testing"
)

func TestCheckOnARealProvidersPlan(t *testing.T) {
	t.Parallel()
	b := newBox(t)
	b.write("tfout.yml", "source: "+repo+"/testdata/states/terraform-aws-provider.tfstate\n")
	b.tfout("check").fails(2, "nothing to check", "--print")
	b.sh("tfout check --print >> tfout.yml; tfout check").ok().has("as expected")

	plan := repo + "/testdata/states/terraform-aws-provider.plan.json"
	checked := b.tfout("check", "--expect", "pet=string", "--plan", plan)
	checked.has("bastion_ip: wanted string, found no such output", "vpc_id: wanted string, found list",
		"pet: the plan does not give its value", "breaches: 2").lacks("vpc-36c5", "JY07wR")
	equal(t, checked.status, 5)
}

func TestAPlanThatMakesAnOutputSensitive(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"terraform", "tofu"} {
		b := newBox(t).withTerraform()
		b.write("tfout.yml", "expect: {token: string, old: string}")
		checkPlan := func(code, flags string) result {
			b.write("main.tf", code)
			return b.sh(program + " plan -out=plan >/dev/null; " + program + " show -json plan | tfout check --plan - " + flags)
		}
		const before = `output "token" { value = "plain" }
output "old" {
  value     = "secret"
  sensitive = true
}`

		checkPlan(before, "").fails(3, "no state")
		checkPlan(before, "--optional").ok()
		b.sh(program + " apply plan").ok()
		checkPlan(before, "").ok()

		after := strings.Replace(before, `{ value = "plain" }`, "{\nvalue = \""+canary+"\"\nsensitive = true\n}", 1)
		equal(t, checkPlan(after, "").has("token: the plan makes it sensitive").lacks("old:", canary).status, 5)
		checkPlan(after, "--release token").ok()
	}
}

func TestEveryRouteChecksTheContract(t *testing.T) {
	eachAnsible(t, "newest", func(t *testing.T, b *box, _ string) {
		b = b.installed().with("COLUMNS=999")
		b.write("s.tfstate", stateOf(object{"port": "22"}))
		const config, breach = "source: s.tfstate\nexpect: {port: number}", "port: wanted number, found string"
		b.write("tfout.yml", "plugin: tfout.state.inventory\n"+config)

		for _, command := range []string{"list", "get port", "vars", "env", "exec -- true", "inventory"} {
			equal(t, b.tfout(strings.Fields(command)...).has(breach).status, 5)
		}
		b.sh("ansible-inventory -i tfout.yml --list").has(breach)
		b.sh("ansible localhost -m tfout.state.load_terraform_vars -a 'source=s.tfstate expect=port=number'").has(breach)
		b.play(`[{hosts: localhost, tasks: [debug: {msg: "{{ lookup('tfout.state.output', 'port', source='s.tfstate',
			expect={'port': 'number'}) }}"}]}]`).has(breach)

		b.write("terraform_vars/all.yml", strings.Replace(config, "s.tf", "../s.tf", 1))
		b.play("[{hosts: localhost, tasks: [debug: {}]}]").has(breach)
	})
}
