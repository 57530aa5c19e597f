//go:build linux

package tests

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func stateForAWX(outputs object) string {
	return stateOf(outputs,
		object{"mode": "managed", "type": "aws_instance", "name": "web", "instances": []object{{"attributes": object{
			"id": "i-1", "private_ip": "10.0.0.1", "tags": object{"Name": "web1", "Role": "front"},
		}}}})
}

// TestThroughAnsibleRunner runs the manual's inventory as AWX would: an export, and then a job.
func TestThroughAnsibleRunner(t *testing.T) {
	eachAnsible(t, "2.14 2.20", func(t *testing.T, b *box, _ string) {
		runner, s := tool(t, "/usr/bin/ansible-runner"), s3Store(t)
		s.put("app", stateForAWX(object{"region": "north", "secret": canary}))
		b = b.with("TF_BACKEND_CONFIG_FILE=" + b.write("credential", tfbackend(s.at("app"))))

		namedFile := regexp.MustCompile("(?s)```yaml\n# (\\S+)\n(.*?)```")
		recipes := namedFile.FindAllStringSubmatch(page("awx.md"), -1)
		equal(t, len(recipes), 2)
		project := b.in("project").installed()
		for _, recipe := range recipes {
			project.write(recipe[1], recipe[2])
		}

		// The file called args replaces the playbook's command.
		b.write("args", "ansible-inventory --list --export -i "+project.path(recipes[0][1])+" --playbook-dir "+project.dir+
			" --output "+b.path("artifacts/sync/output.json"))
		b.run(runner, "run", ".", "--ident", "sync", "--playbook", "none").ok()
		check(os.Remove(b.path("args")))
		export := b.read("artifacts/sync/output.json")
		equal(t, inventory(decodeObject(export)).Group("tags_Role_front"), "web1")
		equal(t, strings.Contains(export, "__ansible_unsafe"), false)

		// AWX keeps the export, and gives it to each job through a script.
		b.write("inventory/hosts", "#!/bin/sh\ncat "+b.path("artifacts/sync/output.json"))
		project.write("site.yml", `
- hosts: tags_Role_front
  connection: local
  tasks:
    - copy: {content: "{{ secret }}", dest: "{{ playbook_dir }}/from-vars"}
      no_log: true
    - tfout.state.load_terraform_vars: {config: terraform_vars/all.yml, prefix: again_}
    - assert: {that: "again_secret == secret and region == 'north'"}`)
		b.run(runner, "run", ".", "--ident", "job", "--playbook", "site.yml", "-vv").ok().has("All assertions passed")

		equal(t, project.read("from-vars"), canary)
		b.sh("find artifacts -type f -exec cat {} +").ok().has("runner_on_ok", "north").lacks(canary, minioPassword)
	})
}

func TestAWXsAzureCredentialIsALastResort(t *testing.T) {
	t.Parallel()
	s, cloud := azureStore(t), newAzureCloud(t)
	s.put("app", stateOf(object{"region": "north"}))
	args := []string{"get", "region", "azurerm://" + azureAccount + "/" + s.name + "/app", "--verbose",
		"--backend-config", "metadata_host=" + cloud.Address}
	b := newBox(t).with("HTTPS_PROXY="+cloud.proxy.URL,
		"AZURE_CLIENT_ID=client", "AZURE_SECRET=right-secret", "AZURE_TENANT=tenant", "AZURE_SUBSCRIPTION_ID=sub-1")

	b.tfout(args...).prints("north").has("Entra ID through AWX's AZURE_SECRET")
	testkit.Has(t, cloud.Last("/token").URL.Path, "/tenant/")
	b.tfout(append(args, "--backend-config", "resource_group_name=rg")...).prints("north").has("Resource Manager")
	b.with("AZURE_SECRET=" + canary).tfout(args...).has("AADSTS7000215").lacks(canary)

	b.afterAzLogin(cloud).tfout(args...).prints("north").has("through the Azure CLI")
	b.write("az-bin/az", "#!/bin/sh\nexit 1")
	b.onPath(b.path("az-bin")).tfout(args...).prints("north").has("AWX's AZURE_SECRET")
}
