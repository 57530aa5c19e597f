//go:build linux && bench

package tests

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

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

func TestBenchInit(t *testing.T) {
	layouts := map[string]func(b *box, stage string, i int){
		"folders": func(b *box, stage string, i int) {
			b.write(fmt.Sprintf("%s/s%d/backend.tf", stage, i), s3Block(fmt.Sprintf("bucket = \"b\"\nkey = \"%s/%d\"\n", stage, i)))
			b.write(fmt.Sprintf("%s/s%d/main.tf", stage, i), fmt.Sprintf(stackCode, "var.stage"))
		},
		"settings files": func(b *box, stage string, i int) {
			for _, name := range []string{"a", "b"} {
				b.write(fmt.Sprintf("%s%d/backend.tf", name, i), s3Block(""))
				b.write(fmt.Sprintf("%s%d/main.tf", name, i), fmt.Sprintf(stackCode, "var.stage"))
				b.write(fmt.Sprintf("%s%d/%s.tfbackend", name, i, stage),
					fmt.Sprintf("bucket = \"b\"\nkey = \"%s/%s%d\"\n", stage, name, i))
			}
		},
		"Terragrunt": func(b *box, stage string, i int) {
			b.write("root.hcl", `remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { bucket = "b", key = path_relative_to_include() }
}`)
			b.write(fmt.Sprintf("%s/s%d/terragrunt.hcl", stage, i), `include { path = find_in_parent_folders("root.hcl") }`)
		},
	}

	fmt.Println("| `init --offline`, 1,000 stacks | Time |\n|---|---|")
	for _, name := range slices.Sorted(maps.Keys(layouts)) {
		b := newBox(t)
		for i := range 500 {
			layouts[name](b, "prod", i)
			layouts[name](b, "dev", i)
		}
		b.tfout("init", "--offline", "--print").ok().has("inventories/prod/tfout.yml", "499")

		took := race(3, b.job(binary, "init", "--offline", "--print"))[0]
		fmt.Printf("| %s | %s |\n", name, ms(took))
		if took > time.Second {
			t.Errorf("%s: init must take under a second", name)
		}
	}
}
