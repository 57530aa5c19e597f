package fault

import (
	"fmt"
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"vpc_id", "db", "name", "workspace", "subnet_ids"}
	for name, want := range map[string]string{
		"vpc-id": "vpc_id", "VPC_ID": "vpc_id", "nmae": "name", "workspce": "workspace", "subnet_id": "subnet_ids",
		"ip": "", "zone": "", "region": "",
	} {
		t.Run(name, func(t *testing.T) {
			if got := Nearest(name, known); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestValidKeysAreNeverCutShort(t *testing.T) {
	var keys []string
	for i := range 200 {
		keys = append(keys, fmt.Sprintf("key%03d", i))
	}

	if hint := SuggestKey("unlike any", keys); !strings.Contains(hint, strings.Join(keys, ", ")) {
		t.Error(hint)
	}
}
