package testkit

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// LayoutEnv is the environment that the Terragrunt layouts expect.
var LayoutEnv = map[string]string{"STAGE": "prod", "EMPTY": "", "TG_FEATURE": "colour=green"}

// EachLayout runs a subtest for each repository in testdata/terragrunt-layouts.txtar, given the path of its root.
func EachLayout(t *testing.T, test func(t *testing.T, root string)) {
	dir := Must(filepath.EvalSymlinks(t.TempDir()))
	Unpack(dir, string(Must(os.ReadFile(filepath.Join(repository, "testdata", "terragrunt-layouts.txtar")))))

	layouts := Must(os.ReadDir(dir))
	if len(layouts) < 25 {
		t.Fatalf("only %d layouts", len(layouts))
	}
	for _, layout := range layouts {
		t.Run(layout.Name(), func(t *testing.T) { test(t, filepath.Join(dir, layout.Name())) })
	}
}

// Unpack writes the files of a txtar archive.
func Unpack(dir, archive string) {
	for _, file := range txtar.Parse([]byte(archive)).Files {
		Write(filepath.Join(dir, file.Name), string(file.Data))
	}
}
