package install

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/version"
)

func TestWrite(t *testing.T) {
	bundle := func(dir string, files map[string][]byte) Bundle { return Bundle{Dir: dir, files: files, mode: 0o600} }
	installed := func(t *testing.T) string {
		dir := t.TempDir()
		testkit.Must(bundle(dir, map[string][]byte{"kept": []byte("1"), "obsolete": []byte("1")}).Write())
		return dir
	}
	newer := map[string][]byte{"kept": []byte("2")}

	t.Run("an upgrade replaces and removes its own files, once", func(t *testing.T) {
		dir := installed(t)

		testkit.Equal(t, testkit.Must(bundle(dir, newer).Write()),
			[]string{"wrote " + filepath.Join(dir, "kept"), "removed " + filepath.Join(dir, "obsolete")})
		testkit.Equal(t, len(testkit.Must(bundle(dir, newer).Write())), 0)
	})
	t.Run("an edited file stops it", func(t *testing.T) {
		dir := installed(t)
		path := testkit.Write(filepath.Join(dir, "kept"), "edited")

		_, err := bundle(dir, newer).Write()
		testkit.Fails(t, err, nil, "is not as tfout wrote it")
		testkit.Equal(t, string(testkit.Must(os.ReadFile(path))), "edited")
	})
	t.Run("an edited file that is obsolete stays", func(t *testing.T) {
		dir := installed(t)
		path := testkit.Write(filepath.Join(dir, "obsolete"), "edited")

		testkit.Must(bundle(dir, newer).Write())
		testkit.Equal(t, fileio.Exists(path), true)
	})
}

func TestACopyFromGalaxy(t *testing.T) {
	binary := "bin/tfout-" + runtime.GOOS + "-" + runtime.GOARCH
	for name, c := range map[string]struct {
		version, binary string
		isKept          bool
	}{
		"the same version":    {version.Number, binary, true},
		"a newer one":         {"10.0.0", binary, true},
		"an older one":        {"0.1.9", binary, false},
		"for another machine": {version.Number, "bin/tfout-plan9-mips", false},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			var listed []testkit.Object
			for _, file := range []string{"plugin", c.binary} {
				testkit.Write(filepath.Join(dir, file), "old")
				listed = append(listed, testkit.Object{"name": file, "chksum_sha256": entry(file, []byte("old"))[:64]})
			}
			testkit.Write(filepath.Join(dir, galaxyFiles), testkit.Encode(testkit.Object{"files": listed}))
			testkit.Write(filepath.Join(dir, galaxyManifest), `{"collection_info": {"version": "`+c.version+`"}}`)

			testkit.Must(Bundle{Dir: dir, files: map[string][]byte{"plugin": []byte("new")}, mode: 0o600}.Write())
			testkit.Equal(t, string(testkit.Must(os.ReadFile(filepath.Join(dir, "plugin")))) == "old", c.isKept)
			for _, file := range []string{c.binary, galaxyManifest} {
				testkit.Equal(t, fileio.Exists(filepath.Join(dir, file)), c.isKept)
			}
		})
	}
}

func TestTheRecordsOfEveryReleaseOpen(t *testing.T) {
	const name, requirement = "meta/runtime.yml", "requires_ansible: \">=2.14.0\"\n"

	for release, wrote := range map[string]struct {
		files   int
		content string
	}{"0.1.0": {10, requirement}, "0.2.0": {15, "---\n" + requirement}} {
		t.Run(release, func(t *testing.T) {
			upgrade := Bundle{Dir: t.TempDir(), files: map[string][]byte{name: []byte("newer")}, mode: 0o600}
			testkit.Write(upgrade.path(manifestName), string(testkit.Must(os.ReadFile("testdata/record-"+release))))
			testkit.Write(upgrade.path(name), wrote.content)

			testkit.Equal(t, len(upgrade.readManifest()), wrote.files)
			testkit.Equal(t, testkit.Must(upgrade.Write()), []string{"wrote " + upgrade.path(name)})
		})
	}
}
