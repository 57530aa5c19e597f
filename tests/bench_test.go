//go:build linux && bench

package tests

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// This file has what the benchmarks share. They print the figures of docs/performance.md, and fail for a missed goal.

type job struct {
	*box
	args []string
}

func (b *box) job(args ...string) job { return job{b, args} }

// race times whole processes in turn, so that a busy moment slows all alike, and returns each one's median.
func race(rounds int, jobs ...job) []time.Duration {
	samples := make([][]time.Duration, len(jobs))
	for range rounds {
		for i, j := range jobs {
			command := j.command(context.Background(), j.args[0], j.args[1:]...)
			started := time.Now()
			if err := command.Run(); err != nil {
				j.t.Fatalf("%v: %s", err, j.run(j.args[0], j.args[1:]...))
			}
			samples[i] = append(samples[i], time.Since(started))
		}
	}

	medians := make([]time.Duration, len(jobs))
	for i, times := range samples {
		medians[i] = median(times)
	}
	return medians
}

func median[T cmp.Ordered](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// cost is the processor time and the peak resident size of a job.
type cost struct {
	processor time.Duration
	megabytes float64
}

// costOutput is the file that has what the job printed.
const costOutput = "output"

// cost is the median of three runs, each within 3 GB of address space. It asks GNU time for the memory, since a child
// of this large process would inherit its high-water mark.
func (j job) cost() cost {
	script := `ulimit -v 2900000 && ulimit -t 30 && exec "$0" -f %M -o peak "$@" >` + costOutput
	args := slices.Concat([]string{"-c", script, tool(j.t, "/usr/bin/time")}, j.args)

	var times []time.Duration
	var peaks []float64
	for range 3 {
		command := j.command(context.Background(), "/bin/sh", args...)
		if output, err := command.CombinedOutput(); err != nil {
			j.t.Fatalf("%.200s: %v: %.500s", strings.Join(j.args, " "), err, output)
		}
		times = append(times, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
		peaks = append(peaks, must(strconv.ParseFloat(strings.TrimSpace(j.read("peak")), 64))*1024/1e6)
	}
	return cost{median(times), median(peaks)}
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

// table is printed in one piece when its test ends.
type table struct{ lines []string }

func newTable(t *testing.T, headings ...string) *table {
	made := &table{}
	made.row(headings...)
	made.lines = append(made.lines, strings.Repeat("|---", len(headings))+"|")
	t.Cleanup(func() { fmt.Printf("\n%s\n\n", strings.Join(made.lines, "\n")) })
	return made
}

func (t *table) row(cells ...string) { t.lines = append(t.lines, "| "+strings.Join(cells, " | ")+" |") }

// atLeast gives a ratio with its goal, and fails the test if that is missed. A goal of 0 is none.
func atLeast(t *testing.T, figure, goal float64) string {
	t.Helper()
	return withGoal(t, figure, goal, "x", figure >= goal)
}

func atMost(t *testing.T, figure, goal float64, unit string) string {
	t.Helper()
	return withGoal(t, figure, goal, unit, figure <= goal)
}

func withGoal(t *testing.T, figure, goal float64, unit string, isMet bool) string {
	t.Helper()
	text := fmt.Sprintf("%.3g%s", figure, unit)
	switch {
	case goal == 0:
		return text
	case !isMet:
		t.Errorf("%s misses the goal of %g%s", text, goal, unit)
		return fmt.Sprintf("%s (**missed** %g%s)", text, goal, unit)
	}
	return fmt.Sprintf("%s (goal %g%s)", text, goal, unit)
}
