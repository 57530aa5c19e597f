//go:build linux && bench

package tests

import (
	"fmt"
	"maps"
	"slices"
	"testing"
)

func TestBenchInit(t *testing.T) {
	layouts := map[string]func(b *box, stage string, i int){
		"folders": func(b *box, stage string, i int) {
			b.write(fmt.Sprintf("%s/s%d/backend.tf", stage, i),
				s3Block(fmt.Sprintf("bucket = \"b\"\nkey = \"%s/%d\"\n", stage, i)))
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

	table := newTable(t, "`init --offline`, 1,000 stacks", "Time")
	for _, name := range slices.Sorted(maps.Keys(layouts)) {
		b := newBox(t)
		for i := range 500 {
			layouts[name](b, "prod", i)
			layouts[name](b, "dev", i)
		}
		b.tfout("init", "--offline", "--print").ok().has("inventories/prod/tfout.yml", "499")

		took := race(3, b.job(binary, "init", "--offline", "--print"))[0]
		table.row(name, atMost(t, took.Seconds(), 1, " s"))
	}
}
