//go:build linux && bench

package tests

import (
	"encoding/json"
	"fmt"
	"testing"
)

// asShown lays a state out as `terraform show -json` does, which itself would need the provider.
func asShown(state string) string {
	var raw struct {
		Outputs   map[string]object
		Resources []struct {
			Type, Name string
			Instances  []struct{ Attributes json.RawMessage }
		}
	}
	check(json.Unmarshal([]byte(state), &raw))

	var resources []object
	for _, r := range raw.Resources {
		resources = append(resources, object{
			"address": r.Type + "." + r.Name, "mode": "managed", "type": r.Type, "name": r.Name, "schema_version": 1,
			"values": r.Instances[0].Attributes, "sensitive_values": object{"tags": object{}, "tags_all": object{}},
		})
	}
	for _, output := range raw.Outputs {
		output["sensitive"] = false
	}

	values := object{"outputs": raw.Outputs, "root_module": object{"resources": resources}}
	return string(must(json.Marshal(object{"format_version": "1.0", "terraform_version": "1.11.5", "values": values})))
}

// TestBenchInventory prints the table of inventories in docs/performance.md.
func TestBenchInventory(t *testing.T) {
	tofu, b, state := tool(t, "terraform/bin/tofu"), newBox(t), benchState(50, 30_000)
	b.write("terraform.tfstate", state)
	b.write("shown.json", asShown(state))
	b.write("tenth.tfstate", benchState(50, 3000))
	equal(t, len(b.inventory().Hosts()), 30_000)
	equal(t, b.inventory("shown.json").Addresses(), b.inventory().Addresses())

	raw, shown, tenth := b.job(binary, "inventory"), b.job(binary, "inventory", "shown.json"),
		b.job(binary, "inventory", "tenth.tfstate")
	times := race(7, raw, b.job(tofu, "output", "-json"), shown, tenth)
	rawPeak, shownPeak := raw.peakMB(), shown.peakMB()

	fmt.Println("| Work | tfout | Compared with | Result |\n|---|---|---|---|")
	fmt.Printf("| `inventory`, 30,000 hosts | %s, %.0f MB | `tofu` %s | %.1fx as fast |\n",
		ms(times[0]), rawPeak, ms(times[1]), ratio(times[1], times[0]))
	fmt.Printf("| The same from `show -json` | %s, %.0f MB | | |\n", ms(times[2]), shownPeak)
	fmt.Printf("| A tenth as many hosts | %s, %.0f MB | | |\n", ms(times[3]), tenth.peakMB())
	if ratio(times[1], times[0]) < 5 || rawPeak > 100 || shownPeak > 150 {
		t.Error("the inventory must come 5 times as fast as from tofu in 100 MB, and from `show -json` in 150 MB")
	}
}
