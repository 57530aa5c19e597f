package inventory

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/tfout/tfout/ansible"
)

// Playbooks depend on both lists, so a change to either is a break.
func TestFrozenLists(t *testing.T) {
	for _, resourceType := range defaultTypes {
		if _, known := knownTypes()[resourceType]; !known {
			t.Errorf("%s is not in machines.yml", resourceType)
		}
	}
	for want, list := range map[string][]string{"6e716fee": defaultTypes, "42c5e686": ansible.ReservedNames()} {
		if got := fmt.Sprintf("%.4x", sha256.Sum256(fmt.Append(nil, list))); got != want {
			t.Errorf("this list is frozen, and its digest went from %s to %s: %v", want, got, list)
		}
	}
}
