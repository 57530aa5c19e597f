//go:build linux && bench

package tests

import (
	"strings"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

// TestBenchPlays holds a play that uses tfout, and one that only has it installed, to the time of a play without it.
func TestBenchPlays(t *testing.T) {
	table := newTable(t, "Work", "ansible-core", "With tfout", "Without", "Time")
	for version := range strings.FieldsSeq(oldestAndNewest) {
		newProject := func() *box {
			b := newBox(t).withAnsible(version)
			b.write("terraform.tfstate", testkit.LargeState(50, 30))
			b.write("hosts.ini", "[web]\nh[1:50] ansible_connection=local\n")
			return b
		}
		// Each play runs once beforehand, which compiles Python's files and shows that the values arrive.
		play := func(b *box, tasks string) job {
			b.write("site.yml", "- hosts: web\n  gather_facts: false\n  tasks:\n"+tasks)
			b.sh("ansible-playbook -i hosts.ini site.yml").ok().has("vpc-00000000000000001")
			return b.job("/usr/bin/env", "ansible-playbook", "-i", "hosts.ini", "site.yml")
		}
		row := func(work string, ours, theirs time.Duration, goal float64) {
			table.row(work, version, ms(ours), ms(theirs), atMost(t, ratio(ours, theirs), goal, "x"))
		}

		const show = "    - debug: {var: output_000001}\n"
		plugin, unused, static := newProject().installed(), newProject().installed(), newProject()
		values := encode(static.values())
		plugin.write("terraform_vars/web.yml", "source: ../terraform.tfstate")
		unused.write("group_vars/web.yml", values)
		static.write("group_vars/web.yml", values)

		tasks := strings.Repeat(show, 5)
		times := race(9, play(plugin, tasks), play(unused, tasks), play(static, tasks))
		row("Vars plugin, against `group_vars`", times[0], times[2], 1.1)
		// The same play differs by about this much from itself.
		row("Installed, and not used", times[1], times[2], 1.05)

		times = race(9, play(newProject().installed(), "    - tfout.state.load_terraform_vars: {source: .}\n"+show),
			play(newProject(), "    - set_fact: "+values+"\n"+show))
		row("Action plugin, against `set_fact`", times[0], times[1], 1.1)
	}
}
