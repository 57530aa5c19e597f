//go:build linux

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

// section returns the part of a page that is under one heading.
func section(text, heading string) string {
	_, below, _ := strings.Cut(text, "\n## "+heading+"\n")
	below, _, _ = strings.Cut(below, "\n## ")
	return below
}

// pagesWithTheirOwnTest need more than the examples.
var pagesWithTheirOwnTest = []string{"connecting.md", "awx.md", "shells.md"}

func TestTheManualsPagesDoWhatTheyShow(t *testing.T) {
	t.Parallel()
	for _, path := range must(filepath.Glob(repo + "/docs/*.md")) {
		name, text := filepath.Base(path), page(filepath.Base(path))
		if len(stepsOf(text)) == 0 || slices.Contains(pagesWithTheirOwnTest, name) {
			continue
		}

		t.Run(name, func(t *testing.T) {
			// A page that does not run Terraform must not need it.
			follow := func(b *box) {
				if strings.Contains(text, "\n$ tofu ") {
					b = b.withTerraform()
				}
				b.withExamples().follow(text)
			}

			if strings.Contains(text, "ansible ") || strings.Contains(text, "ansible-playbook ") {
				eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) { follow(b) })
			} else {
				follow(newBox(t))
			}
		})
	}
}

func TestTheReadmeDoesWhatItShows(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		b.withExamples().follow(page("../README.md"))
		b.sh("tfout install --module; ansible-playbook site.yml").ok().has(`"vpc_id": "vpc-0a1b2c3d"`)
	})
}

func TestTheWindowsGuide(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(_ *testing.T, b *box, _ string) {
		b.withExamples().follow(section(page("connecting.md"), "Windows"))
	})
}

func TestTheBastionGuide(t *testing.T) {
	eachAnsible(t, "2.20", func(_ *testing.T, b *box, _ string) {
		b = b.behindABastion()
		// ssh takes its known_hosts from the account's home, whatever HOME says. For a jump it runs itself by name.
		b.write("bin/ssh", fmt.Sprintf("#!/bin/bash\nexec -a \"$0\" %s -o UserKnownHostsFile=%s \"$@\"",
			tool(b.t, "shells/bin/ssh"), b.path("known_hosts")))

		b.onPath(b.path("bin")).follow(section(page("connecting.md"), "Through a bastion, with keys from the state"))
	})
}

func TestTheAWXGuide(t *testing.T) {
	eachAnsible(t, oldestAndNewest, func(t *testing.T, b *box, _ string) {
		s := s3Store(t)
		s.put("app", stateForAWX(object{"db_password": "not-a-real-password"}))
		b.tfout("install").ok()
		b.with("TF_BACKEND_CONFIG_FILE=" + b.write("credential", tfbackend(s.at("app")))).follow(page("awx.md"))
	})
}

func TestTheCIGuide(t *testing.T) {
	t.Parallel()
	const deployed = "deploying to vpc-0a1b2c3d\n"
	b := newBox(t).withExamples()
	b.follow(page("shells.md"))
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

	b.run(tool(t, "release/bin/actionlint"), ".github/workflows/deploy.yml").ok()
}

func TestEstateStatesMatchTheirCode(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerragrunt().withExamples()
	b.in("examples/estate/live").sh("terragrunt run --all -- plan -detailed-exitcode").ok().has("No changes")
}
