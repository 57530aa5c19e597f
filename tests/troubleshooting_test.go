//go:build linux

package tests

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// mistakes are the things that the troubleshooting page is about. Each runs in a copy of examples/quickstart.
var mistakes = []string{
	`mkdir empty; tfout list empty`,
	`echo '{"terraform":{"backend":{"s3":{"key":"a"}}}}' > backend.tf.json; tfout list`,
	`echo '{"terraform":{"backend":{"local":{"path":"terraform.tfstate"}}}}' > backend.tf.json
		tofu init; sed -i s/terraform.tfstate/other/ backend.tf.json; tfout list`,
	`tfout list --workspace prod`,
	`rm terraform.tfstate; tfout list`,
	`echo 'states: [{name: a, source: ., group: g}, {name: a, source: ../windows, group: h}]' > tfout.yml; tfout list`,
	`echo 'resource "terraform_data" "a" {
			provisioner "local-exec" { command = "tfout list --if-locked fail" }
		}' >> main.tf; tofu apply -auto-approve`,
	`tfout vars --release password`,
	`echo 'source: .' > tfout.yml; ansible-inventory -i tfout.yml --list`,
	`cd ../windows; echo 'hosts: [resources: aws_instance]' > tfout.yml; tfout inventory`,
	`cp -r ../estate .; rm estate/states/prod/app.tfstate; tfout list 'estate/live/prod/*'`,
	`tfout list 'nothing/*'`,
	`cp -r ../estate .; sed -i 's/path_relative_to_include()/run_cmd("true")/' estate/live/root.hcl
		tfout list estate/live/prod/app`,
	`tfout list ""`,
	`echo 'workspace: ${STAGE}' > tfout.yml; tfout list`,
	`echo 'source: "{{ stage }}"' > tfout.yml; tfout list`,
	`tfout list s3://acme/app`,
	`tfout list http://127.0.0.1:1/app`,
	`echo '{"meta":{"key_provider.pbkdf2.k":"e30="},"encrypted_data":"AAAA","encryption_version":"v0"}' | tfout list -`,
	`head -c 200 terraform.tfstate | tfout list -`,
	`tfout list --lineage other`,
	`tfout vars ../windows`,
	`tfout get vpc`,
	`sed s/vpc-0a/vpc-ff/ terraform.tfstate | tfout vars . -`,
	`tfout vars`,
	`tfout vars --expect db=string`,
	`ansible-playbook site.yml`,
	`echo 'plugin: tfout.state.inventory' > tfout.yml; ansible-inventory -i tfout.yml --list`,
	`mkdir bin; cp "$(command -v tfout)" bin; bin/tfout install; rm bin/tfout; PATH=${PATH#*:} ansible-playbook site.yml`,
	`tfout install; echo 'plugin: tfout.state.inventory' > tfout.yml
		ansible localhost -i "$(command -v tfout)" -m debug -a 'msg={{ db_password }}'
		ANSIBLE_LOCALHOST_WARNING=1 ansible all -i tfout.yml --list-hosts`,
	`tfout inventory --explain`,
	`sed s/vpc_id/environment/ terraform.tfstate | tfout vars -`,
}

func TestEveryMessageInTroubleshootingIsPrinted(t *testing.T) {
	t.Parallel()
	var printed []string
	for _, mistake := range mistakes {
		// tfout is first on PATH and nowhere else, so that a mistake can take it off.
		b := withoutTfout(t, "2.20").withTerraform().onPath(filepath.Dir(binary))
		b = b.withExamples().in("examples/quickstart")
		printed = append(printed, strings.Split(b.run("/bin/sh", "-c", "exec 2>&1; "+mistake).stdout, "\n")...)
	}

	headings := regexp.MustCompile("(?m)^### .*").FindAllString(page("troubleshooting.md"), -1)
	messages := regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(strings.Join(headings, "\n"), -1)
	if len(messages) < len(mistakes) {
		t.Errorf("the page has %d messages, for %d mistakes", len(messages), len(mistakes))
	}

	for _, message := range messages {
		hasMessage := func(line string) bool { return shows("..."+message[1]+"...", line) }
		if !slices.ContainsFunc(printed, hasMessage) {
			t.Errorf("nothing printed %q", message[1])
		}
	}
}
