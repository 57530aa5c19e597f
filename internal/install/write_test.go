package install

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tfout/tfout/internal/fileio"
	"github.com/tfout/tfout/internal/testkit"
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
