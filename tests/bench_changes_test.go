//go:build linux && bench

package tests

import (
	"fmt"
	"strings"
	"testing"
)

// TestBenchChanges compares 30,000 hosts, of which one has changed.
func TestBenchChanges(t *testing.T) {
	table := newTable(t, "Work", "State", "Time", "Against the plain inventory", "Memory")

	for _, l := range largeStates()[:2] {
		b := newBox(t)
		b.write("terraform.tfstate.backup", l.state)
		b.tfout("inventory", "terraform.tfstate.backup", "--format", "baseline", "-o", "baseline.json").ok()

		address := b.tfout("get", "--resource", lastAttribute, "terraform.tfstate.backup").ok().stdout
		at := strings.LastIndex(l.state, address)
		b.write("terraform.tfstate", l.state[:at]+"192.0.2.77"+l.state[at+len(address):])

		plain := b.job(binary, "inventory")
		plainCost := plain.cost()
		for _, base := range []string{"previous", "baseline.json"} {
			equal(t, len(strings.Fields(b.inventory("--since", base).Group("tfout_updated"))), 1)

			compared := b.job(binary, "inventory", "--since", base)
			times := race(5, plain, compared)
			table.row("`inventory --since "+base+"`", l.name, ms(times[1]), atMost(t, ratio(times[1], times[0]), 2.5, "x"),
				atMost(t, compared.cost().megabytes/plainCost.megabytes, 2, "x"))
		}

		b.tfout("find", "192.0.2.77").ok().has("node_29999")
		find := b.job(binary, "find", "192.0.2.77")
		table.row(
			"`find`",
			l.name+", "+sizeOf(l.state),
			ms(race(3, find)[0]),
			"",
			atMost(t, find.cost().megabytes, 50, " MB"),
		)
	}
}

// TestBenchPrevious looks back one apply, on a key with 10,000 versions.
func TestBenchPrevious(t *testing.T) {
	s := versionedS3Store(t)
	withSerial := func(serial int) string {
		return strings.Replace(stateOf(object{"a": serial}), `"serial":7`, fmt.Sprintf(`"serial":%d`, serial), 1)
	}
	for serial := range 9_998 {
		s.put("app", withSerial(serial))
	}
	s.apply("app", withSerial(9_998))
	s.apply("app", withSerial(9_999))

	front := serve(t, "http", forwardTo("http://"+s.address))
	args := append(
		[]string{"get", "a", "--at", "previous"},
		backendFlags("s3", s.settings(front.Address, "app", s.credential))...)
	b := newBox(t)
	b.tfout(args...).prints("9998\n")

	newTable(t, "Work", "Requests", "Time").row("`--at previous`, 10,000 versions in MinIO",
		atMost(t, float64(len(front.Seen(""))), 12, ""), ms(race(3, b.job(append([]string{binary}, args...)...))[0]))
}
