package inventory

import (
	"testing"
)

func TestTheDefaultTypesAreKnown(t *testing.T) {
	for _, resourceType := range defaultTypes {
		if _, known := knownTypes()[resourceType]; !known {
			t.Errorf("%s is not in machines.yml", resourceType)
		}
	}
}
