//go:build linux

package tests

import (
	"debug/elf"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/version"
)

// withGo returns a box in which the Go toolchain has its usual caches.
func withGo(t *testing.T) *box {
	b := newBox(t)
	b.env = map[string]string{}
	// Building the binary has already fetched every module.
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

func TestGoInstall(t *testing.T) {
	t.Parallel()
	b := freshClone(t)
	commit := b.sh("git rev-parse --short=12 HEAD").ok().stdout
	b.with("GOBIN=" + b.path("../bin")).
		sh("CGO_ENABLED=0 go install -trimpath -buildvcs=true ./cmd/tfout; ../bin/tfout --version").
		prints("tfout " + version.Number + " (commit " + strings.TrimSpace(commit) + ")\n")
	doesTheMainJob(t, b.path("../bin"))
}

func TestLinuxArchive(t *testing.T) {
	t.Parallel()
	tool(t, "release/bin/goreleaser")
	if runtime.GOARCH != "amd64" {
		missing(t, "amd64")
	}

	b := freshClone(t).with("TFOUT_DIST_QUICK=1", "ANSIBLE_HOME="+t.TempDir(), "LC_ALL=C.UTF-8")
	archive := "tfout_" + version.Number + "_linux_amd64.tar.gz"
	b.sh("make dist >&2; cd dist; sha256sum -c checksums.txt; mkdir ../../unpacked; tar -xf "+archive+
		" -C ../../unpacked").ok().
		has(archive+": OK", "tfout-state-"+version.Number+".tar.gz: OK")
	unpacked := b.path("../unpacked/tfout")
	checkSize(t, unpacked)
	if libraries := must(must(elf.Open(unpacked)).ImportedLibraries()); len(libraries) > 0 {
		t.Errorf("the binary is not static: %v", libraries)
	}
	doesTheMainJob(t, b.path("../unpacked"))
}

// checkSize keeps two binaries within one Galaxy upload.
func checkSize(t *testing.T, path string) {
	const budget = 26e6
	if size := must(os.Stat(path)).Size(); size >= budget {
		t.Errorf("the binary has %d bytes, and the budget is %d", size, int(budget))
	}
}

func TestBudgets(t *testing.T) {
	t.Parallel()
	t.Run("size", func(t *testing.T) { checkSize(t, binary) })

	// Each one runs at every start, whatever the command. The budget is a tenth above 0.1.0's 248.
	t.Run("package initialisers", func(t *testing.T) {
		const budget = 272
		trace := newBox(t).with("GODEBUG=inittrace=1").tfout("--version").ok().has("init runtime @").stderr
		if count := strings.Count(trace, "\n"); count > budget {
			t.Errorf("%d packages have work to do at start-up, and the budget is %d", count, budget)
		}
	})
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
