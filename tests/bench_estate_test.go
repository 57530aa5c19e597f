//go:build linux && bench

package tests

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

// TestBenchEstate prints the second table in docs/performance.md.
func TestBenchEstate(t *testing.T) {
	s := s3Store(t)
	newEstate := func(units int) *box {
		b, prefix := newBox(t).withS3(s.address), strconv.Itoa(units)
		settings := tfbackend(s.at(prefix + "/${local.env.name}/${basename(get_terragrunt_dir())}"))
		testkit.Unpack(b.dir, strings.Replace(fmt.Sprintf(estateRepository, settings),
			"${basename(get_terragrunt_dir())}\"\n}\ninputs", "dns\"\n}\ninputs", 1))
		b.write("live/prod/env.hcl", `locals { name = "prod" }`)
		b.sh("git init -q").ok()

		for i := range units {
			b.write(fmt.Sprintf("live/prod/u%d/terragrunt.hcl", i), `include { path = find_in_parent_folders("root.hcl") }`)
			s.put(fmt.Sprintf("%s/prod/u%d", prefix, i), benchState(10, 0))
		}
		equal(t, len(b.values("live/prod/*")), units)
		return b
	}
	read := func(b *box) job { return b.job(binary, "vars", "live/prod/*") }

	fresh, large, initialised := newEstate(100), newEstate(1000), newEstate(100).withTerragrunt().in("live")
	initialised.sh("terragrunt run --all -- init").ok()
	theirs := race(3, initialised.job(tool(t, "terraform/bin/terragrunt"), "run", "--all", "--", "output", "-json"))[0]
	times := race(11, read(fresh), read(large))

	fmt.Println("| Work | tfout | Compared with | Result |\n|---|---|---|---|")
	fmt.Printf("| `vars`, 100 units | %s | `terragrunt` %s | %.0fx as fast |\n", ms(times[0]), ms(theirs),
		ratio(theirs, times[0]))
	fmt.Printf("| `vars`, 1,000 units | %s | 100 units | %.1fx the time |\n", ms(times[1]), ratio(times[1], times[0]))
	if ratio(theirs, times[0]) < 50 || ratio(times[1], times[0]) > 12 {
		t.Error("100 units must be 50 times as fast as Terragrunt, and 1,000 at most 12 times as slow as 100")
	}
}
