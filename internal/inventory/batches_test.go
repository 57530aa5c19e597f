package inventory

import (
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

func TestPartsNeverSplitAnInstance(t *testing.T) {
	var machines []*machine
	for _, origin := range "aaabccdd" {
		machines = append(machines, &machine{host: host{origin: string(origin)}})
	}

	for count, want := range map[int][]int{1: {8}, 2: {4, 4}, 3: {3, 3, 2}, 20: {3, 1, 2, 2}} {
		var sizes []int
		for _, part := range splitByResource(machines, count) {
			sizes = append(sizes, len(part))
		}
		testkit.Equal(t, sizes, want)
	}
}
