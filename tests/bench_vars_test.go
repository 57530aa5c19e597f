//go:build linux && bench

package tests

import (
	"fmt"
	"strings"
	"testing"
)

// TestBenchVarsPlugin prints the table of group variables in docs/performance.md.
func TestBenchVarsPlugin(t *testing.T) {
	fmt.Println("| Work | tfout | Compared with | Result |\n|---|---|---|---|")
	for version := range strings.FieldsSeq(oldestAndNewest) {
		play := func(b *box) job {
			b.write("hosts.ini", "[web]\nh[1:200] ansible_connection=local\n")
			b.write("site.yml", "- hosts: web\n  tasks:\n"+strings.Repeat("    - debug: {var: output_000001}\n", 10))
			b.sh("ansible h1 -i hosts.ini -m debug -a var=output_000001").ok().has("vpc-")
			return b.job("/usr/bin/env", "ansible-playbook", "-i", "hosts.ini", "site.yml")
		}

		ours, theirs := newBox(t).withAnsible(version).installed(), newBox(t).withAnsible(version)
		ours.write("terraform.tfstate", benchState(50, 30))
		ours.write("terraform_vars/web.yml", "source: ../terraform.tfstate")
		theirs.write("group_vars/web.yml", encode(ours.values()))

		times := race(3, play(ours), play(theirs))
		fmt.Printf("| 200 hosts and 10 tasks, ansible-core %s | %s | `group_vars` %s | %.2fx the time |\n",
			version, ms(times[0]), ms(times[1]), ratio(times[0], times[1]))
		if ratio(times[0], times[1]) > 1.1 {
			t.Error("the vars plugin must take at most 1.1 times as long as group_vars")
		}
	}
}
