//go:build linux

package tests

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// mistakes pairs each message of the troubleshooting page, in its order, with a command that prints it. Each runs in a
// copy of examples/quickstart.
var mistakes = []struct{ message, command string }{
	{"no Terraform configuration or state in this directory", `mkdir empty; tfout list empty`},
	{"no state: no such file", `rm terraform.tfstate; tfout list`},
	{
		"s3 backend: no value for bucket",
		`echo '{"terraform":{"backend":{"s3":{"key":"a"}}}}' > backend.tf.json; tfout list`,
	},
	{
		"init's record of the backend, is out of date",
		`echo '{"terraform":{"backend":{"local":{"path":"terraform.tfstate"}}}}' > backend.tf.json
		tofu init; sed -i s/terraform.tfstate/other/ backend.tf.json; tfout list`,
	},
	{`workspace "...": no state`, `tfout list --workspace prod`},
	{"never applied: ...", `cp -r ../estate .; rm estate/states/prod/app.tfstate; tfout list 'estate/live/prod/*'`},
	{"no state matches ...", `tfout list 'nothing/*'`},
	{
		`two states are named "..."`,
		`echo 'states: [{name: a, source: ., group: g}, {name: a, source: ../windows, group: h}]' > tfout.yml; tfout list`,
	},
	{
		"it would run a program that the repository names",
		`cp -r ../estate .; sed -i 's/path_relative_to_include()/run_cmd("true")/' estate/live/root.hcl
		tfout list estate/live/prod/app`,
	},
	{
		"cannot tell whether these are environments",
		`mkdir -p blue/app green/app; cp terraform.tfstate blue/app; cp terraform.tfstate green/app
		tfout init`,
	},
	{"cannot be empty", `tfout list ""`},
	{"${...} is unset or empty", `echo 'workspace: ${STAGE}' > tfout.yml; tfout list`},
	{"Jinja is not evaluated here", `echo 'source: "{{ stage }}"' > tfout.yml; tfout list`},
	{"no AWS credentials", `tfout list s3://acme/app`},
	{"connection refused, 5 times in a row", `tfout list http://127.0.0.1:1/app`},
	{
		"the state is encrypted",
		`echo '{"meta":{"key_provider.pbkdf2.k":"e30="},"encrypted_data":"AAAA","encryption_version":"v0"}' | tfout list -`,
	},
	{"the state is cut off after ... bytes", `head -c 200 terraform.tfstate | tfout list -`},
	{
		"locked by ...",
		`echo 'resource "terraform_data" "a" {
			provisioner "local-exec" { command = "tfout list --if-locked fail" }
		}' >> main.tf; tofu apply -auto-approve`,
	},
	{"its lineage is ..., not ...", `tfout list --lineage other`},
	{"the store has no version from before the last apply", `tfout diff --since previous`},
	{"the state has no outputs", `tfout vars ../windows`},
	{`no output named "..."`, `tfout get vpc`},
	{`output "..." has different values in ...`, `sed s/vpc-0a/vpc-ff/ terraform.tfstate | tfout vars . -`},
	{"withheld as sensitive: ...", `tfout vars`},
	{`nothing named "..." to release`, `tfout vars --release password`},
	{"not as expected", `tfout vars --expect db=string`},
	{"couldn't resolve module/action 'tfout.state.load_terraform_vars'", `ansible-playbook site.yml`},
	{
		"unknown plugin 'tfout.state.inventory'",
		`echo 'plugin: tfout.state.inventory' > tfout.yml; ansible-inventory -i tfout.yml --list`,
	},
	{
		"the tfout binary was not found",
		`mkdir bin; cp "$(command -v tfout)" bin; bin/tfout install; rm bin/tfout; PATH=${PATH#*:} ansible-playbook site.yml`,
	},
	{
		"'...' is undefined",
		`tfout install
		ansible localhost -i "$(command -v tfout)" -m debug -a 'msg={{ db_password }}'`,
	},
	{
		"Skipping '...' as this is not a valid group definition",
		`echo 'source: .' > tfout.yml; ansible-inventory -i tfout.yml --list`,
	},
	{
		"provided hosts list is empty",
		`tfout install; echo 'plugin: tfout.state.inventory' > tfout.yml
		ANSIBLE_LOCALHOST_WARNING=1 ansible all -i tfout.yml --list-hosts`,
	},
	{"no hosts were found", `tfout inventory --explain`},
	{
		"no machine matches ...",
		`cd ../windows; echo 'hosts: [resources: aws_instance]' > tfout.yml; tfout inventory`,
	},
	{"arrives as tf_...", `sed s/vpc_id/environment/ terraform.tfstate | tfout vars -`},
}

func TestEveryMessageInTroubleshootingIsPrinted(t *testing.T) {
	t.Parallel()
	var onPage, tested []string
	headings := regexp.MustCompile("(?m)^### .*").FindAllString(page("troubleshooting.md"), -1)
	for _, match := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(strings.Join(headings, "\n"), -1) {
		onPage = append(onPage, match[1])
	}

	for _, mistake := range mistakes {
		tested = append(tested, mistake.message)

		// tfout is first on PATH and nowhere else, so that a mistake can take it off.
		b := withoutTfout(t, "2.20").withTerraform().onPath(filepath.Dir(binary))
		printed := b.withExamples().in("examples/quickstart").run("/bin/sh", "-c", "exec 2>&1; "+mistake.command).stdout

		hasMessage := func(line string) bool { return shows("..."+mistake.message+"...", line) }
		if !slices.ContainsFunc(strings.Split(printed, "\n"), hasMessage) {
			t.Errorf("$ %s\ndid not print %q:\n%s", mistake.command, mistake.message, printed)
		}
	}
	equal(t, onPage, tested)
}
