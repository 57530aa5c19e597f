package ansible

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/jsonvalue"
	"github.com/tfout/tfout/internal/testkit"
)

// manyHosts are in two groups, and each has the variables of a machine.
func manyHosts(count int) Inventory {
	inventory := Inventory{Hosts: map[string]Vars{}, Groups: map[string]*Group{"tfout": {}, "type_vm": {}}}
	for i := range count {
		name := fmt.Sprint("node-", i)
		inventory.Hosts[name] = Vars{"tfout_tags": json.RawMessage(`{"Name":"` + name + `","Role":"web"}`)}
		for variable := range strings.FieldsSeq(
			"ansible_host tfout_id tfout_private_ip tfout_public_ip tfout_resource tfout_state tfout_zone") {
			inventory.Hosts[name][variable] = jsonvalue.Quote(fmt.Sprint("the value of ", i))
		}

		for _, group := range inventory.Groups {
			group.Hosts = append(group.Hosts, name)
		}
	}
	return inventory
}

func TestALargeInventoryIsWholeAcrossItsPieces(t *testing.T) {
	inventory := manyHosts(3000)
	for _, vars := range inventory.Hosts {
		vars["note"] = jsonvalue.Quote("{{ a }}\u2028")
	}
	if pieces := testkit.Must(inventory.JSONPieces()); len(pieces) < 10 {
		t.Fatalf("there are only %d pieces", len(pieces))
	}

	text := string(testkit.Must(inventory.JSON()))
	testkit.Equal(t, len(testkit.Inventory(testkit.DecodeObject(text)).Hosts()), 3000)
	testkit.Equal(t, strings.Count(text, `"note":{"__ansible_unsafe":"{{ a }}\u2028"}`), 3000)

	inventory.Hosts["node-1"]["a"] = json.RawMessage(`{"__ansible_vault":1}`)
	inventory.Hosts["node-999"]["a"] = json.RawMessage(`{"__ansible_vault":1}`)
	_, err := inventory.JSONPieces()
	testkit.Fails(t, err, nil, "host node-1:")
}

// With -cpu 1,2 this shows what the workers save.
func BenchmarkRender(b *testing.B) {
	inventory := manyHosts(30_000)
	b.Run("in pieces", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			testkit.Must(inventory.JSONPieces())
		}
	})
	b.Run("joined", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			testkit.Must(inventory.JSON())
		}
	})
}

func BenchmarkAppendNames(b *testing.B) {
	names := manyHosts(30_000).Groups["tfout"].Hosts
	for b.Loop() {
		appendNames(nil, names)
	}
}
