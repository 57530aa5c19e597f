//go:build linux

package tests

import (
	"debug/elf"
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/version"
)

const modulePath = "github.com/tfout/tfout"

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
	b.sh(`mkdir origin; git -C ` + repo + ` ls-files -z --cached --others --exclude-standard | tar -C ` + repo + ` --null --ignore-failed-read -T - -c | tar -x -C origin
		git -C origin init -q; git -C origin add -A; git -C origin -c user.name=test -c user.email=test@example.test commit -qm snapshot
		git clone -q "file://$PWD/origin" clone`).ok()
	return b.in("clone")
}

// doesTheMainJob runs a binary away from the checkout.
func doesTheMainJob(t *testing.T, dir string) {
	b := newBox(t).withAnsible("2.20").onPath(dir)
	b.sh("command -v tfout").prints(dir + "/tfout\n")
	b.sh("tfout --version").ok().has("tfout " + version.Number)
	b.sh("cp -r " + repo + "/examples/quickstart .; tfout install; ansible-playbook quickstart/site.yml").ok().has("is in vpc-0a1b2c3d")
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
	b.with("GOBIN=" + b.path("../bin")).sh("CGO_ENABLED=0 go install -trimpath -buildvcs=true ./cmd/tfout; ../bin/tfout --version").
		prints("tfout " + version.Number + " (commit " + strings.TrimSpace(commit) + ")\n")
	doesTheMainJob(t, b.path("../bin"))
}

func TestLinuxArchive(t *testing.T) {
	t.Parallel()
	if tool(t, "release/bin/goreleaser"); runtime.GOARCH != "amd64" {
		missing(t, "amd64")
	}
	b := freshClone(t).with("TFOUT_DIST_QUICK=1", "ANSIBLE_HOME="+t.TempDir(), "LC_ALL=C.UTF-8")
	archive := "tfout_" + version.Number + "_linux_amd64.tar.gz"
	b.sh("make dist >&2; cd dist; sha256sum -c checksums.txt; mkdir ../../unpacked; tar -xf "+archive+" -C ../../unpacked").ok().
		has(archive+": OK", "tfout-state-"+version.Number+".tar.gz: OK")
	unpacked := b.path("../unpacked/tfout")
	if size := must(os.Stat(unpacked)).Size(); size >= 32e6 {
		t.Errorf("the binary has %d bytes", size)
	}
	if libraries := must(must(elf.Open(unpacked)).ImportedLibraries()); len(libraries) > 0 {
		t.Errorf("the binary is not static: %v", libraries)
	}
	doesTheMainJob(t, b.path("../unpacked"))
}

var update = flag.Bool("update", false, "rewrite testdata/api.txt")

// TestExportedAPI keeps the listing of what is promised for good. Lines may be added, and never changed or removed.
func TestExportedAPI(t *testing.T) {
	t.Parallel()
	b := withGo(t).in(repo)
	exports := map[string]string{}
	for line := range strings.Lines(b.sh(`go list -export -deps -f '{{.ImportPath}} {{.Export}}' ./ansible/... ./backends/... ./outputs`).ok().stdout) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var listing strings.Builder
	for _, path := range keysOf(exports) {
		if strings.HasPrefix(path, modulePath) && !strings.Contains(path, "/internal/") {
			listPackage(t, &listing, must(loader.Import(path)))
		}
	}
	if *update {
		b.write("tests/testdata/api.txt", listing.String())
	}
	if listing.String() != b.read("tests/testdata/api.txt") {
		t.Error("the exported API changed; if that only adds to it, run `go test ./tests -run ExportedAPI -update`")
	}

	b.sh("go list -deps ./backends").ok().lacks(modulePath+"/outputs", "aws", "Azure", "k8s.io", "cloud.google.com")
	b.sh("go list -deps ./backends/...").ok().lacks(modulePath + "/outputs")
	b.sh("go list -deps ./outputs ./ansible").ok().lacks(modulePath + "/backends")
}

func listPackage(t *testing.T, listing io.Writer, pkg *types.Package) {
	qualify := func(other *types.Package) string {
		if first, _, _ := strings.Cut(other.Path(), "/"); strings.Contains(other.Path(), "/internal/") || strings.Contains(first, ".") && !strings.HasPrefix(other.Path(), modulePath) {
			t.Errorf("%s exports a type from %s", pkg.Path(), other.Path())
		}
		return other.Name()
	}
	for _, name := range pkg.Scope().Names() {
		declared := pkg.Scope().Lookup(name)
		named, isType := declared.(*types.TypeName)
		switch {
		case !declared.Exported():
			continue
		case !isType:
			fmt.Fprintln(listing, types.ObjectString(declared, qualify))
			continue
		}
		if fields, isStruct := named.Type().Underlying().(*types.Struct); isStruct {
			fmt.Fprintf(listing, "type %s.%s struct\n", pkg.Name(), name)
			for field := range fields.Fields() {
				if field.Exported() {
					fmt.Fprintln(listing, "  "+types.ObjectString(field, qualify))
				}
			}
		} else {
			fmt.Fprintln(listing, types.ObjectString(declared, qualify))
		}
		for method := range named.Type().(*types.Named).Methods() {
			if method.Exported() {
				fmt.Fprintln(listing, "  "+types.ObjectString(method, qualify))
			}
		}
	}
}
