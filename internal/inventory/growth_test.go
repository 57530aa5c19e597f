package inventory_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/format"
	"github.com/tfout/tfout/internal/testkit"
)

// counted has the instances of one resource, with roles that go round.
func counted(t *testing.T, count, roles int) estate {
	instances, entries := make([]testkit.Instance, count), object{}
	for i := range instances {
		attributes := fmt.Sprintf(`{"id":"i-%d","private_ip":"10.0.%d.%d","tags":{"Name":"n%[1]d","Role":"r%[4]d"}}`,
			i, i/250, i%250+1, i%roles)
		instances[i] = resource("aws_instance.n", attributes).At("", i)
		entries[fmt.Sprint("n", i)] = testkit.DecodeObject(attributes)
	}
	return newEstate(t, map[string]string{
		"s": testkit.StateIn("4", instances...), "outputs": testkit.StateOf(object{"nodes": entries}),
	})
}

func rules(count int, rule string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "\n  - "+rule, i)
	}
	return "hosts:" + text.String()
}

// allocated is the number of bytes that building an inventory takes. Unlike its time, that is the same on a busy
// machine.
func (e estate) allocated(config string, wantedHosts int) float64 {
	e.t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	built, err := e.build(config)
	runtime.ReadMemStats(&after)

	if err != nil {
		e.t.Fatal(err)
	}
	equal(e.t, len(built.Inventory.Hosts), wantedHosts)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestManyRulesTakeAtMostTwiceTheMemoryOfOne(t *testing.T) {
	const hosts, rule = 3000, "{resources: aws_instance, where: {tags.Role: r%d}}"
	one := counted(t, hosts, 1).allocated("source: s\n"+rules(1, rule), hosts)
	many := counted(t, hosts, 30).allocated("source: s\n"+rules(30, rule), hosts)
	if many > 2*one {
		t.Errorf("30 rules take %.1f times the memory of one", many/one)
	}
}

func TestARuleForEachHostCostsLinearly(t *testing.T) {
	for name, c := range map[string]struct{ source, rule string }{
		"by instance":   {"s", `{resources: "aws_instance.n[%d]"}`},
		"by where":      {"s", `{resources: aws_instance, where: {tags.Name: n%d}}`},
		"by output key": {"outputs", `{output: 'nodes["n%d"]', shape: host}`},
		"with its jump": {"s", `{resources: "aws_instance.n[%d]", jump: n0}`},
	} {
		t.Run(name, func(t *testing.T) {
			cost := func(hosts int) float64 {
				return counted(t, hosts, 1).allocated("source: "+c.source+"\n"+rules(hosts, c.rule), hosts)
			}
			if ratio := cost(2000) / cost(200); ratio > 15 {
				t.Errorf("ten times the hosts cost %.1f times as much", ratio)
			}
		})
	}
}

func TestRoutesAreWrittenInLinearMemory(t *testing.T) {
	cost := func(hosts int) float64 {
		built := testkit.Must(counted(t, hosts, 1).build("source: s\njump: n0"))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		testkit.Must(format.InventoryYAML(built.Inventory))
		testkit.Must(built.SSHConfig())
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc-before.TotalAlloc) / float64(hosts)
	}

	if few, many := cost(200), cost(2000); many > 1.5*few || many > 20_000 {
		t.Errorf("a host takes %.0f bytes among 200, and %.0f among 2,000", few, many)
	}
}
