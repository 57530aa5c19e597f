//go:build linux && bench

package tests

import (
	"fmt"
	"testing"
)

// TestBenchResources prints the table of single values in docs/performance.md.
func TestBenchResources(t *testing.T) {
	const last = "aws_instance.node_29999.private_ip"
	peer, b := tool(t, "tfstate-lookup/bin/tfstate-lookup"), newBox(t)
	b.write("terraform.tfstate", benchState(50, 30_000))

	ours, theirs := b.job(binary, "get", "--resource", last), b.job(peer, last)
	b.run(peer, last).prints(b.tfout(ours.args[1:]...).ok().stdout + "\n")
	times := race(11, ours, theirs, b.job(binary, "vars", "--verify"),
		b.job(binary, "get", "--resource", "aws_instance.node_0.private_ip"))
	peak := ours.peakMB()

	fmt.Println("| Work | tfout | Compared with | Result |\n|---|---|---|---|")
	fmt.Printf("| `get --resource`, the last attribute | %s, %.0f MB | `tfstate-lookup` %s, %.0f MB | %.1fx as fast |\n",
		ms(times[0]), peak, ms(times[1]), theirs.peakMB(), ratio(times[1], times[0]))
	fmt.Printf("| `get --resource`, the first | %s | | |\n| `vars --verify` | %s | | |\n", ms(times[3]), ms(times[2]))
	if ratio(times[1], times[0]) < 10 || peak > 30 {
		t.Error("the last attribute must come 10 times as fast as from tfstate-lookup, in 30 MB")
	}
}
