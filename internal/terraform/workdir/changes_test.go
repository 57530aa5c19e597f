package workdir

import (
	"encoding/json"
	"testing"

	"github.com/tfout/tfout/backends/local"
	"github.com/tfout/tfout/internal/testkit"
)

func TestChangedSettings(t *testing.T) {
	// OpenTofu 1.11.5 recorded these, for path = "a" and workspace_dir = "w".
	const bothInTheBlock, directoryFromAFlag = "412730918", "1772262770"

	for _, c := range []struct {
		name  string
		hash  json.Number
		block testkit.Object
		want  []string
	}{
		{"nothing", bothInTheBlock, testkit.Object{"path": "a", "workspace_dir": "w"}, nil},
		{"a value", bothInTheBlock, testkit.Object{"path": "b", "workspace_dir": "w"}, []string{"path"}},
		{"one removed", bothInTheBlock, testkit.Object{"path": "a"}, []string{"workspace_dir"}},
		{"all removed", bothInTheBlock, testkit.Object{}, []string{"path", "workspace_dir"}},
		{"a flag's setting was never in the block", directoryFromAFlag, testkit.Object{"path": "a"}, nil},
		{"one removed beside a flag's", directoryFromAFlag, testkit.Object{}, []string{"path"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			recorded := pointer{Type: "local", Config: testkit.Object{"path": "a", "workspace_dir": "w"}, Hash: c.hash}
			testkit.Equal(t, recorded.changedSettings(c.block, local.Driver().Settings), c.want)
		})
	}
}
