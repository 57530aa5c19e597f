package local

import (
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/testkit"
)

func TestOpen(t *testing.T) {
	dir := t.TempDir()
	testkit.Write(dir+"/terraform.tfstate", "default")
	testkit.Write(dir+"/terraform.tfstate.d/blue/terraform.tfstate", "blue")
	testkit.Write(dir+"/empty", "")

	t.Run("the default workspace", func(t *testing.T) {
		testkit.Reads(t, Driver(), backends.Source{Dir: dir}, "default", "")
	})
	t.Run("another workspace", func(t *testing.T) {
		testkit.Reads(t, Driver(), backends.Source{Dir: dir, Workspace: "blue"}, "blue", "")
	})
	t.Run("no such workspace", func(t *testing.T) {
		source := backends.Source{Dir: dir, Workspace: "green"}
		testkit.Refuses(t, Driver(), source, backends.ErrNotFound, "workspaces that exist: blue, default")
	})
	t.Run("zero bytes", func(t *testing.T) {
		source := backends.Source{Dir: dir, Settings: testkit.Object{"path": "empty"}}
		testkit.Refuses(t, Driver(), source, backends.ErrNotFound, "zero bytes")
	})
}

func TestAFileHasNoWorkspaces(t *testing.T) {
	file := backends.Source{Backend: "local", Exact: true, Settings: testkit.Object{"path": "state"}}

	_, err := backends.Drivers{Driver()}.Workspaces(t.Context(), file)
	testkit.Fails(t, err, backends.ErrNoWorkspaces)
}
