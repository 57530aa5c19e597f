package inventory_test

import (
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/outputs"
)

func environments(t *testing.T) estate {
	states := map[string]string{"shared": testkit.StateOf(object{"domain": "example.test"})}
	for _, env := range []string{"prod", "staging"} {
		states[env+"/db/terraform.tfstate"] = testkit.StateOf(object{"endpoint": env, "ip": "10.0.0.2", "secret": canary})
		states[env+"/app/terraform.tfstate"] = testkit.StateOf(
			object{"hosts": object{"web": "10.0.0.1", env + "1": "10.0.0.3"}})
		states[env+"/vm/terraform.tfstate"] = testkit.StateIn("4",
			resource("aws_instance."+env, `{"id":"i","private_ip":"10.0.0.4"}`))
	}
	return newEstate(t, states)
}

const sideBySide = `
states:
  - {source: "prod/*", group: prod}
  - {source: "staging/*", group: staging}
  - shared
`

func TestEnvironmentsSideBySide(t *testing.T) {
	found := environments(t).list(sideBySide + `hosts: [output: "*.hosts", output: "*.ip", resources: aws_instance]`)

	t.Run("outputs are on their own group", func(t *testing.T) {
		equal(t, found["prod"].(object)["vars"].(object)["db"].(object)["endpoint"], "prod")
		equal(t, found["staging"].(object)["vars"].(object)["db"].(object)["endpoint"], "staging")
		equal(t, found.AllVars(), object{
			"domain": "example.test", "tfout_withheld": []any{"prod.db.secret", "staging.db.secret"},
		})
	})
	t.Run("hosts that look alike are not merged", func(t *testing.T) {
		equal(t, found.Group("prod"), "aws_instance_prod db_ip_prod prod1 web_prod")
		equal(t, found.Group("staging"), "aws_instance_staging db_ip_staging staging1 web_staging")
		equal(t, found.Host("web_prod")["ansible_host"], "10.0.0.1")
	})
	t.Run("a state's group has its group's name", func(t *testing.T) {
		equal(t, found.Group("state_prod_app"), "prod1 web_prod")
	})
}

func TestOutputRulesOverManyStates(t *testing.T) {
	t.Run("a named state's output is found in each group", func(t *testing.T) {
		equal(t, environments(t).list(sideBySide+"hosts: [output: app.hosts]").Group("hosts"),
			"prod1 staging1 web_prod web_staging")
	})
	t.Run("no state has it", func(t *testing.T) {
		environments(t).
			refuses(sideBySide+`hosts: [output: "*.absent"]`, outputs.ErrNoOutput, `no state has an output "absent"`)
	})
}
