//go:build linux

package tests

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// shellBlocks returns the sh blocks of a Markdown file.
func shellBlocks(path string) (blocks []string) {
	for _, match := range regexp.MustCompile("(?s)```sh\n(.*?)```").
		FindAllStringSubmatch(string(must(os.ReadFile(repo+"/"+path))), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestExamples(t *testing.T) {
	eachAnsible(t, everyAnsible, func(t *testing.T, b *box, _ string) {
		b = b.withTerraform()
		b.sh("cp -r " + repo + "/examples/. .; tfout install").ok()
		blocks := shellBlocks("examples/README.md")
		equal(t, len(blocks), 4)
		b.sh(blocks[0]).ok().has("\nvpc-0a1b2c3d\n", "db.example.com:5432 is in vpc-0a1b2c3d").lacks("not-a-real-password")
		b.sh(blocks[1]).ok().has("dev1 calls https://api.dev.example.com with 1",
			"prod1 calls https://api.prod.example.com with 3", "prod2 calls https://api.prod.")
		b.sh(blocks[2]).ok().has("@role_web:", "@state_net:", "bastion_ip  192.0.2.1").lacks("WARNING")
		b.sh(blocks[3]).prints("  hosts (1):\n    made-by-hand\n")
	})
}

func TestQuickstartStateMatchesItsCode(t *testing.T) {
	t.Parallel()
	b := newBox(t).withTerraform()
	b.sh("cp -r " + repo + "/examples/quickstart/. .; terraform plan -detailed-exitcode").ok()
}

func TestPipelineExample(t *testing.T) {
	t.Parallel()
	s := s3Bucket(t, "acme-state-prod")
	newJob := func() *box {
		b := newBox(t).withAnsible("2.20").withTerraform().withS3(s.address).
			with("AWS_REGION=us-east-1", "AWS_ENDPOINT_URL=http://"+moto(t))
		b.sh("cp -r " + repo + "/examples/pipeline/. .").ok()
		return b.with("GITHUB_ENV=" + b.write("github.env", ""))
	}
	const summary = "vpc-0a1b2c3d has 2 subnets and logs to /app/${HOSTNAME}\n"

	b := newJob()
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	check(yaml.Unmarshal([]byte(b.read("github-workflow.yml")), &workflow))
	b.run(tool(t, "release/bin/actionlint"), "github-workflow.yml").ok()
	// runJob stops at the step that fails, and returns all that was printed.
	runJob := func(b *box, job string) (all result) {
		for _, step := range workflow.Jobs[job].Steps {
			earlier := all.stdout
			all = b.sh(step.Run)
			all.stdout = earlier + all.stdout
			if all.status != 0 {
				break
			}
			b = b.withAll(parseGitHubEnv(b.read("github.env")))
		}
		return all
	}
	runJob(newJob(), "apply").ok()
	runJob(newJob(), "configure").ok().has(summary, "vpc-0a1b2c3d keeps /app/${HOSTNAME} for 31 days")

	for _, c := range []struct{ old, edited, breach string }{
		{`output "subnets"`, "output \"added\" { value = 1 }\noutput \"subnets\"", ""},
		{"retention = 30", `retention = 30, level = "info"`, ""},
		{`output "vpc_id"`, `output "network_id"`, "vpc_id: wanted string, found no such output"},
		{"retention = 30", `retention = "30"`, "settings.retention: wanted number, found string"},
	} {
		b = newJob()
		b.write("network/main.tf", strings.Replace(b.read("network/main.tf"), c.old, c.edited, 1))
		if review := runJob(b, "review").has("Changes to Outputs"); c.breach == "" {
			review.ok().has("as expected")
		} else {
			equal(t, review.has(c.breach).status, 5)
		}
	}

	var buildspec struct {
		Phases map[string]struct{ Commands []string }
	}
	check(yaml.Unmarshal([]byte(b.read("buildspec.yml")), &buildspec))
	b = newJob()
	b.sh(strings.Join(buildspec.Phases["build"].Commands, "\n")).ok()
	b.sh(strings.Join(buildspec.Phases["post_build"].Commands, "\n")).prints(summary)
}
