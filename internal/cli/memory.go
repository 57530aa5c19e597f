package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/tfout/tfout/internal/app"
)

// This file steers the garbage collector through an inventory, which makes several times the garbage that it keeps.

// tuneGarbageCollection puts the first collection off, so that a small inventory needs none. From then on they come
// sooner than by default, which lowers a large one's peak.
func tuneGarbageCollection() {
	// The heap may grow by these percentages before a collection.
	const percentAtFirst, percentAfterwards = 300, 60
	debug.SetGCPercent(percentAtFirst)

	// Nothing refers to the array, so the first collection runs its cleanup.
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, percentAfterwards)
}

// collectBeforeRendering lets a large inventory's text take the place of what it was built from.
func collectBeforeRendering(built app.Inventory) {
	const manyHosts = 10_000
	if len(built.Inventory.Hosts) > manyHosts {
		runtime.GC()
	}
}
