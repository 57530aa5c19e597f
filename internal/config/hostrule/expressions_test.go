package hostrule

import (
	"fmt"
	"testing"
)

func TestPathsIn(t *testing.T) {
	for expression, want := range map[string]string{
		`instance_state`:                      "[instance_state]",
		`tags.Role | default('no name')`:      "[tags.Role]",
		`tags['Team'] ~ nics[0].ip`:           "[tags.Team nics[0].ip]",
		`tags["a.b"] == "it's ami"`:           `[tags["a.b"]]`,
		`tags.get('Role', zone).lower()`:      "[tags zone]",
		`(public_ip or private_ip).split(.1)`: "[public_ip or private_ip]",
	} {
		if got := fmt.Sprint(PathsIn(expression)); got != want {
			t.Errorf("%s: got %s, want %s", expression, got, want)
		}
	}
}
