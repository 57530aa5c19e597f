package inventory

import (
	"fmt"
	"testing"

	"github.com/tfout/tfout/ansible"
	"github.com/tfout/tfout/internal/estate"
	"github.com/tfout/tfout/internal/testkit"
)

func manyHosts() (hosts []*host, groups map[string]ansible.Group) {
	state := &estate.State{}
	for i := range 30_000 {
		name := fmt.Sprint("node-", i)
		hosts = append(hosts, &host{name: name, origin: name, state: state, distinct: true, groups: []string{"a", "b"}})
	}
	return hosts, map[string]ansible.Group{"a": {}, "b": {}}
}

func BenchmarkSettleNames(b *testing.B) {
	hosts, groups := manyHosts()
	for b.Loop() {
		testkit.Must(settleNames(hosts, groups))
	}
}

func BenchmarkNewInventory(b *testing.B) {
	hosts, groups := manyHosts()
	for b.Loop() {
		newInventory(hosts, groups)
	}
}
