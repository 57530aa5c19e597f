//go:build linux

package tests

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func page(name string) string { return string(must(os.ReadFile(repo + "/docs/" + name))) }

// withExamples puts the reader where the guides start: beside the examples.
func (b *box) withExamples() *box {
	b.sh("cp -r " + repo + "/examples .").ok()
	return b
}

func TestTheManualsPagesDoWhatTheyShow(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"tutorial.md", "changes.md", "guides/pull-requests.md"} {
		t.Run(name, func(t *testing.T) {
			eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
				b.withTerraform().withExamples().follow(page(name))
			})
		})
	}

	// These promise to need no Terraform.
	for _, name := range []string{"guides/many-stacks.md", "guides/group-variables.md", "guides/windows.md"} {
		t.Run(name, func(t *testing.T) {
			eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) { b.withExamples().follow(page(name)) })
		})
	}

	t.Run("precedence.md", func(t *testing.T) { newBox(t).withExamples().follow(page("precedence.md")) })
}

func TestTheBastionGuide(t *testing.T) {
	eachAnsible(t, "2.20", func(_ *testing.T, b *box, _ string) {
		b = b.behindABastion()
		// ssh takes its known_hosts from the account's home, whatever HOME says. For a jump it runs itself by name.
		b.write("bin/ssh", fmt.Sprintf("#!/bin/bash\nexec -a \"$0\" %s -o UserKnownHostsFile=%s \"$@\"",
			tool(b.t, "shells/bin/ssh"), b.path("known_hosts")))

		onLoopback := strings.NewReplacer("203.0.113.10", "127.0.0.1", "10.0.1.20", innerAddress)
		b.onPath(b.path("bin")).follow(onLoopback.Replace(page("guides/bastion.md")))
	})
}

func TestTheAWXGuide(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		s := s3Store(t)
		s.put("app", stateForAWX(object{"db_password": "not-a-real-password"}))
		b.tfout("install").ok()
		b.with("TF_BACKEND_CONFIG_FILE=" + b.write("credential", tfbackend(s.at("app")))).follow(page("guides/awx.md"))
	})
}

func TestTheCIGuide(t *testing.T) {
	t.Parallel()
	const deployed = "deploying to vpc-0a1b2c3d\n"
	b := newBox(t).withExamples()
	b.follow(page("guides/ci.md"))
	b = b.in("my-ci")

	var github struct {
		Jobs struct {
			Deploy struct{ Steps []struct{ Run string } }
		}
	}
	check(yaml.Unmarshal([]byte(b.read(".github/workflows/deploy.yml")), &github))
	b.with("GITHUB_ENV=github.env").sh(github.Jobs.Deploy.Steps[1].Run).ok()
	b.withAll(parseGitHubEnv(b.read("github.env"))).sh(github.Jobs.Deploy.Steps[2].Run).prints(deployed)

	var gitlab map[string]struct {
		Script    []string
		Artifacts struct{ Reports struct{ Dotenv string } }
	}
	check(yaml.Unmarshal([]byte(b.read(".gitlab-ci.yml")), &gitlab))
	b.sh(gitlab["outputs"].Script[0]).ok()
	report := b.read(gitlab["outputs"].Artifacts.Reports.Dotenv)
	b.withAll(parseGitLabReport(report)).sh(gitlab["deploy"].Script[0]).prints(deployed)

	var azure struct{ Steps []struct{ Bash string } }
	check(yaml.Unmarshal([]byte(b.read("azure-pipelines.yml")), &azure))
	b.withAll(parseAzureLog(b.sh(azure.Steps[0].Bash).ok().stdout)).sh(azure.Steps[1].Bash).prints(deployed)

	var codeBuild struct {
		Phases struct{ Build struct{ Commands []string } }
	}
	check(yaml.Unmarshal([]byte(b.read("buildspec.yml")), &codeBuild))
	b.sh(strings.Join(codeBuild.Phases.Build.Commands, "\n")).prints(deployed)

	b.run(tool(t, "release/bin/actionlint"), ".github/workflows/deploy.yml").ok()
}

func TestEstateStatesMatchTheirCode(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerragrunt().withExamples()
	b.in("examples/estate/live").sh("terragrunt run --all -- plan -detailed-exitcode").ok().has("No changes")
}
