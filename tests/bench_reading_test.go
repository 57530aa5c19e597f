//go:build linux && bench

package tests

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

const lastAttribute = "aws_instance.node_29999.private_ip"

// TestBenchLargeStates reads local files of 30,000 instances.
func TestBenchLargeStates(t *testing.T) {
	tofu, lookup := tool(t, "terraform/bin/tofu"), tool(t, "tfstate-lookup/bin/tfstate-lookup")
	table := newTable(t, "Work", "State", "tfout", "Compared with", "As fast", "Memory")

	for _, l := range largeStates() {
		b := newBox(t)
		b.write("terraform.tfstate", l.state)
		b.run(lookup, lastAttribute).prints(b.tfout("get", "--resource", lastAttribute).ok().stdout + "\n")
		equal(t, len(b.inventory().Hosts()), 30_000)

		jobs := []job{
			b.job(binary, "get", "--resource", lastAttribute), b.job(binary, "vars"), b.job(binary, "vars", "--verify"),
			b.job(binary, "inventory"), b.job(lookup, lastAttribute), b.job(tofu, "output", "-json"),
		}
		times := race(5, jobs...)
		row := func(work string, ours, theirs int, speed, megabytes float64) {
			if !l.hasGoals {
				speed, megabytes = 0, 0
			}
			table.row(work, l.name+", "+sizeOf(l.state), ms(times[ours]),
				"`"+filepath.Base(jobs[theirs].args[0])+"` "+ms(times[theirs]),
				atLeast(t, ratio(times[theirs], times[ours]), speed), atMost(t, jobs[ours].cost().megabytes, megabytes, " MB"))
		}

		row("The last attribute", 0, 4, 25, 30)
		row("`vars`", 1, 5, 40, 30)
		row("`vars --verify`", 2, 5, 0, 30)
		row("`inventory`", 3, 5, 7, 100)
	}

	b := newBox(t)
	shown := b.job(binary, "inventory", b.write("shown.json", asShown(largeStates()[1].state)))
	equal(t, len(b.inventory("shown.json").Hosts()), 30_000)
	table.row("`inventory`", "`show -json`", ms(race(3, shown)[0]), "", "", atMost(t, shown.cost().megabytes, 150, " MB"))
}

// TestBenchOutputs reads only the outputs, from a small file and from a store.
func TestBenchOutputs(t *testing.T) {
	tofu, s3, small := tool(t, "terraform/bin/tofu"), s3Store(t), testkit.LargeState(50, 30)
	table := newTable(t, "Work", "tfout", "`tofu output`", "As fast")
	row := func(work string, b *box, rounds int, goal float64) {
		equal(t, b.values(), valuesOf(b.run(tofu, "output", "-json").ok().stdout))
		times := race(rounds, b.job(binary, "vars"), b.job(tofu, "output", "-json"))
		table.row(work, ms(times[0]), ms(times[1]), atLeast(t, ratio(times[1], times[0]), goal))
	}
	stored := func(state string) *box {
		b, key := newBox(t), unique()
		// With a lock file, so that tfout has a lock to look for.
		b.write("main.tf", "terraform {\nbackend \"s3\" {\nuse_lockfile = true\n"+tfbackend(s3.at(key))+"}\n}")
		// Before the state is there, or init would fetch its provider.
		b.run(tofu, "init").ok()
		s3.put(key, state)
		return b
	}

	local := newBox(t)
	local.write("terraform.tfstate", small)
	row("`vars`, local, "+sizeOf(small), local, 51, 5)
	row("`vars`, MinIO, "+sizeOf(small), stored(small), 51, 4)
	for _, l := range largeStates()[:2] {
		row("`vars`, MinIO, "+l.name+", "+sizeOf(l.state), stored(l.state), 9, 100)
	}
}

// TestBenchAgainstLastRelease lets no job become a tenth slower, nor the start of the process a quarter.
func TestBenchAgainstLastRelease(t *testing.T) {
	earlier := tool(t, cmp.Or(os.Getenv("TFOUT_TEST_EARLIER"), "earlier/tfout"))
	s3 := s3Store(t)
	b := newBox(t).withS3(s3.address)
	b.run(earlier, "--version").ok().has("0.2.0")

	b.write("small", testkit.LargeState(50, 30))
	b.write("outputs", testkit.LargeState(100_000, 0))
	b.write("indented", largeStates()[0].state)
	b.write("compact", largeStates()[1].state)
	b.write("shown", asShown(largeStates()[1].state))
	s3.put("large", largeStates()[0].state)

	table := newTable(t, "Work", "tfout", "0.2.0", "Time")
	row := func(work string, rounds int, goal float64, args, earlierArgs string) {
		times := race(rounds, b.job(append([]string{binary}, strings.Fields(args)...)...),
			b.job(append([]string{earlier}, strings.Fields(earlierArgs)...)...))
		table.row(work, ms(times[0]), ms(times[1]), atMost(t, ratio(times[0], times[1]), goal, "x"))
	}
	same := func(work string, rounds int, goal float64, args string) { row(work, rounds, goal, args, args) }

	// A job that takes a few milliseconds is mostly the start, and so has the start's allowance.
	same("`--version`", 101, 1.25, "--version")
	same("`vars`, 0.1 MB", 101, 1.25, "vars small")
	same("`env`, 0.1 MB", 101, 1.25, "env small")
	same("`inventory`, 0.1 MB", 101, 1.25, "inventory small")
	same("`vars`, MinIO", 101, 1.25, "vars s3://"+s3.name+"/large")

	same("`vars`, 100,000 outputs", 5, 1.1, "vars outputs")
	same("`inventory`, `show -json`", 5, 1.1, "inventory shown")
	for _, name := range []string{"indented", "compact"} {
		row("`vars`, read to the end, "+name, 11, 1.1, "vars "+name, "vars --verify "+name)
		same("`vars --verify`, "+name, 11, 1.1, "vars --verify "+name)
		same("The last attribute, "+name, 11, 1.1, "get --resource "+lastAttribute+" "+name)
		same("`inventory`, "+name, 5, 1.1, "inventory "+name)
	}
	fmt.Printf("\nThe stripped binary has %.1f MB.\n", float64(must(os.Stat(binary)).Size())/1e6)
}
