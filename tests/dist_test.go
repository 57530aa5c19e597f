//go:build linux

package tests

import (
	"debug/buildinfo"
	"debug/elf"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/version"
)

const (
	linuxPackage = "tfout_" + version.Number + "_linux_amd64"
	tarball      = "tfout-state-" + version.Number + ".tar.gz"
	installedDir = "$HOME/.ansible/collections/ansible_collections/tfout/state"
)

// TestDist builds a release once, and uses each of its files as its user would.
func TestDist(t *testing.T) {
	t.Parallel()
	tool(t, "release/bin/goreleaser")
	if runtime.GOARCH != "amd64" {
		missing(t, "amd64")
	}

	b := freshClone(t).with("TFOUT_DIST_QUICK=1", "ANSIBLE_HOME="+t.TempDir(), "LC_ALL=C.UTF-8")
	b.sh("make dist >&2; cd dist; sha256sum -c checksums.txt").ok().
		has(linuxPackage+".tar.gz: OK", linuxPackage+".deb: OK", linuxPackage+".rpm: OK", tarball+": OK")
	dist := b.path("dist") + "/"

	t.Run("archive", func(t *testing.T) {
		b := newBox(t)
		b.sh("tar -xf " + dist + linuxPackage + ".tar.gz; ls docs/tutorial.md docs/tfout.schema.json man/tfout.1.gz").ok()
		checkNotices(b, "THIRD_PARTY_NOTICES.txt")
		if libraries := must(must(elf.Open(b.path("tfout"))).ImportedLibraries()); len(libraries) > 0 {
			t.Errorf("the binary is not static: %v", libraries)
		}
		doesTheMainJob(t, b.dir)
	})

	t.Run("deb", func(t *testing.T) {
		b := newBox(t)
		b.sh("mkdir -p root/var/lib/dpkg; dpkg --force-not-root --force-bad-path --root root --log /dev/null --install " +
			dist + linuxPackage + ".deb").ok()
		b.sh("zcat root/usr/share/man/man1/tfout-get.1.gz").ok().has("Print one output")
		b.sh("cd root/usr/share; cat bash-completion/*/tfout fish/*/tfout.fish zsh/*/_tfout").ok().has("#compdef tfout")
		checkNotices(b, "root/usr/share/doc/tfout/THIRD_PARTY_NOTICES.txt")
		doesTheMainJob(t, b.path("root/usr/bin"))
	})

	for version := range strings.FieldsSeq(oldestAndNewest) {
		t.Run("collection on "+version, func(t *testing.T) { runsFromItsTarball(withoutTfout(t, version), dist+tarball) })
	}
	t.Run("collection beside tfout install", func(t *testing.T) { copesWithTfoutInstall(t, dist+tarball) })

	t.Run("a collection that is too large", func(t *testing.T) {
		failed := b.under(t).withAnsible("2.20").with("TFOUT_COLLECTION_LIMIT=1000000").sh("scripts/collection.sh")
		equal(t, failed.has("the limit is 1000000").status, 1)
	})
}

// checkNotices wants the licence of every module that the binary says it has.
func checkNotices(b *box, path string) {
	notices := b.read(path)
	for _, module := range must(buildinfo.ReadFile(binary)).Deps {
		// A module's licence may be in a folder above or below its root.
		owner := strings.Join(strings.SplitN(module.Path, "/", 3)[:2], "/")
		if !strings.Contains(notices, module.Path+"@"+module.Version) || !strings.Contains(notices, "======== "+owner) {
			b.t.Errorf("%s lacks %s", path, module.Path)
		}
	}
	testkit.Has(b.t, notices, "Mozilla Public License, version 2.0", "aws-sdk-go-v2/NOTICE.txt", "======== go/LICENSE")
}

func withoutTfout(t *testing.T, version string) *box {
	b := newBox(t).withAnsible(version)
	b = b.with("PATH=" + strings.ReplaceAll(b.env["PATH"], filepath.Dir(binary)+":", ""))
	b.sh("! command -v tfout").ok()
	return b
}

func runsFromItsTarball(b *box, path string) {
	b.write("requirements.yml", "collections: [{name: "+path+", type: file}]")
	b.sh("ansible-galaxy collection install --offline -r requirements.yml").ok()
	b.sh("cd " + installedDir + "; ls LICENSE THIRD_PARTY_NOTICES.txt; test -x bin/tfout-linux-arm64").ok()

	b.write("s", stateOf(object{"web": object{"web1": "192.0.2.1"}, "secret": canary}))
	b.write("tfout.yml", "plugin: tfout.state.inventory\nsource: s\nhosts: [output: web]")
	b.write("terraform_vars/web.yml", "source: ../s\nprefix: group_")
	b.with("ANSIBLE_VARS_ENABLED=host_group_vars,tfout.state.vars").play(`
- hosts: web1
  tasks:
    - tfout.state.load_terraform_vars: {source: s, prefix: task_}
    - assert:
        that:
          - task_secret == group_secret
          - lookup('tfout.state.output', 'web.web1', source='s') == ansible_host
`, "-i", "tfout.yml").ok().has("All assertions passed").lacks(canary)

	b.with("TFOUT_BINARY=/bin/true").sh("ansible-inventory -i tfout.yml --list").has("gave no reply")
}

func copesWithTfoutInstall(t *testing.T, path string) {
	b := withoutTfout(t, "2.20")
	b.write("s", stateOf(object{"a": "b"}))
	const load = "; ansible localhost -m tfout.state.load_terraform_vars -a source=s"
	galaxy := "ansible-galaxy collection install --offline " + path

	b.sh(binary + " install; " + galaxy + load).ok().has(`"a": "b"`)
	b.sh(galaxy+" --force; "+binary+" install; ls "+installedDir+"/bin"+load).ok().has("kept ", "tfout-linux", `"a": "b"`)

	// An older one is replaced, with the binary that would otherwise win.
	b.sh(`sed -i 's/"version": "[^"]*"/"version": "0.1.0"/' `+installedDir+"/MANIFEST.json; "+binary+" install"+load).ok().
		has("removed ", "bin/tfout-linux-amd64", `"a": "b"`)
	b.sh(galaxy + load).ok().has(`"a": "b"`)
}
