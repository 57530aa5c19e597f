//go:build linux

package tests

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/version"
)

// withGo returns a box in which the Go toolchain has its usual caches.
func withGo(t *testing.T) *box {
	b := newBox(t)
	b.env = map[string]string{}
	// setUp has fetched every module.
	return b.with(originalEnv...).with("GOPROXY=off")
}

// freshClone commits the working tree, as git sees it, and clones that by URL.
func freshClone(t *testing.T) *box {
	tool(t, "/usr/bin/git")
	b := withGo(t)
	if b.sh("git -C "+repo+" rev-parse").status != 0 {
		missing(t, "a git checkout")
	}
	b.sh(`mkdir origin; git -C ` + repo + ` ls-files -z --cached --others --exclude-standard | tar -C ` + repo +
		` --null --ignore-failed-read -T - -c | tar -x -C origin
		git -C origin init -q; git -C origin add -A
		git -C origin -c user.name=test -c user.email=test@example.test commit -qm snapshot
		git clone -q "file://$PWD/origin" clone`).ok()
	return b.in("clone")
}

// doesTheMainJob runs a binary away from the checkout.
func doesTheMainJob(t *testing.T, dir string) {
	b := newBox(t).withAnsible("2.20").onPath(dir)
	b.sh("command -v tfout").prints(dir + "/tfout\n")
	b.sh("tfout --version").ok().has("tfout " + version.Number)
	b.sh("cp -r " + repo + "/examples/quickstart .; tfout install; ansible-playbook quickstart/site.yml").ok().
		has("is in vpc-0a1b2c3d")
}

func TestReadmesFirstCommand(t *testing.T) {
	t.Parallel()
	b := freshClone(t)
	readme := b.read("README.md")
	shown := regexp.MustCompile("(?s)```text\n(.*?)```").FindStringSubmatch(readme)[1]
	b.sh(shellBlocks("README.md")[0]).prints(shown)
}

func TestInstallFromAGitURL(t *testing.T) {
	t.Parallel()
	b := freshClone(t)
	commit := b.sh("git rev-parse --short=12 HEAD").ok().stdout
	b.with("GOBIN=" + b.path("../bin")).
		sh("CGO_ENABLED=0 go install -trimpath -buildvcs=true ./cmd/tfout; ../bin/tfout --version").
		prints("tfout " + version.Number + " (commit " + strings.TrimSpace(commit) + ")\n")
	doesTheMainJob(t, b.path("../bin"))

	// From git the collection has no binary, and takes the one on PATH.
	user := newBox(t).withAnsible("2.20").onPath(b.path("../bin"))
	user.sh("ansible-galaxy collection install 'git+file://" + b.path("../origin") + "#/ansible/collection'").ok()
	user.sh("cp -r " + repo + "/examples/quickstart .").ok()
	user.sh("ansible-playbook quickstart/site.yml").ok().has("is in vpc-0a1b2c3d")
}

func TestPublicPackagesLinkOnlyWhatTheyNeed(t *testing.T) {
	t.Parallel()
	const module = "github.com/tfout/tfout"
	dependencies := func(packages string) result { return withGo(t).in(repo).sh("go list -deps " + packages).ok() }

	dependencies("./backends").lacks(module+"/outputs", "aws", "Azure", "k8s.io", "cloud.google.com")
	dependencies("./backends/...").has("aws", "Azure", "k8s.io", "cloud.google.com").lacks(module + "/outputs")
	dependencies("./outputs ./ansible").has(module + "/outputs").lacks(module + "/backends")
	dependencies("./internal/load ./internal/config").lacks("aws-sdk")
}

func TestTheWorkflowIsValid(t *testing.T) {
	t.Parallel()
	newBox(t).in(repo).run(tool(t, "release/bin/actionlint"), ".github/workflows/ci.yml").prints("")
}

func TestTheCollectionPassesAnsiblesChecks(t *testing.T) {
	t.Parallel()
	inCopy := func(t *testing.T) *box {
		b := newBox(t).in("ansible_collections/tfout/state")
		b.sh("cp -r " + repo + "/ansible/collection/. .; find . -name __pycache__ -prune -exec rm -r {} +").ok()
		return b
	}
	sanity := "python3 " + repo + "/tests/testdata/sanity.py "

	// Later cores' validate-modules, and the changelog test, need packages that only pip has.
	t.Run("validate-modules", func(t *testing.T) {
		b := inCopy(t).withAnsible("2.14")
		if b.sh("python3 -c 'import voluptuous'").status != 0 {
			missing(t, "Debian's python3-voluptuous")
		}
		b.sh(sanity + "--test validate-modules").ok()
	})
	t.Run("the rest", func(t *testing.T) {
		b := inCopy(t).onPath(filepath.Dir(tool(t, "sanity/bin/ansible-lint")))
		b.sh("ansible-lint --offline --profile production").ok()
		b.sh(sanity+"--skip-test validate-modules --skip-test changelog").ok().has(`"pylint"`, `"import"`, `"ansible-doc"`)
	})
}
