//go:build linux

package tests

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
)

// TestConformsToTerragrunt has Terragrunt apply a unit of each sample, and sees where the state lands. tfout must name
// that place or refuse, both in the fresh repository and afterwards. The samples mix includes, merge strategies,
// generate, extra_arguments, stacks and variables. For more of them:
//
//	TFOUT_TEST_SEEDS=300 TFOUT_TEST_TOOLS=~/.cache/tfout/tools go test ./tests -run TestConformsToTerragrunt -v
func TestConformsToTerragrunt(t *testing.T) {
	t.Parallel()
	// Asked for here too, or skipped samples would count as ones that Terragrunt refused.
	tool(t, "terraform/bin/terragrunt")
	seeds := must(strconv.ParseUint(cmp.Or(os.Getenv("TFOUT_TEST_SEEDS"), "12"), 10, 64))

	var accepted, refused atomic.Uint64
	t.Run("seed", func(t *testing.T) {
		for seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				switch compareWithTerragrunt(t, newSample(seed)) {
				case refusedByTfout:
					refused.Add(1)
					accepted.Add(1)
				case agreed:
					accepted.Add(1)
				}
			})
		}
	})

	t.Logf("Terragrunt accepted %d of %d samples, and tfout refused %d of those", accepted.Load(), seeds, refused.Load())
	if accepted.Load()*2 < seeds || refused.Load()*20 >= accepted.Load() {
		t.Error("Terragrunt must accept most samples, and tfout must refuse under 5% of those")
	}
}

type comparison int

const (
	agreed comparison = iota
	refusedByTfout
	refusedByTerragrunt
)

func compareWithTerragrunt(t *testing.T, s *sample) comparison {
	b := s.writeTo(newBox(t).withTerragrunt())
	fresh := b.tfout("get", "sought", s.unit, "--verbose")
	listing := b.tfout("states", "live", "--json")

	script := "(cd " + s.unit + " && terragrunt apply -auto-approve)"
	if s.isStack() {
		script = "(cd live/prod && env -u TG_CONFIG -u TERRAGRUNT_CONFIG terragrunt stack generate) && " + script
	}
	if applied := b.sh(script); applied.status != 0 {
		t.Logf("Terragrunt refuses: %s", applied.stderr)
		return refusedByTerragrunt
	}
	place := appliedState(t, b.dir)
	afterwards := b.tfout("get", "sought", s.unit, "--verbose")

	outcome := agreed
	for when, answer := range map[string]result{"before": fresh, "after": afterwards} {
		// A working folder has no name until Terragrunt makes it.
		isInCache := strings.Contains(place, "/.terragrunt-cache/") || strings.Contains(place, "/downloads/")

		switch chosen := b.chosenState(answer); {
		case chosen == "":
			t.Logf("tfout refuses %s the apply: %s", when, answer.stderr)
			outcome = refusedByTfout
		case when == "before" && isInCache:
			equal(t, answer.status, 3)
			equal(t, strings.Contains(chosen, "/states/"), false)
		case chosen != place:
			t.Errorf("%s the apply, tfout names %s, and the state is %s\n%q\n%s", when, chosen, place, s.env, encode(s.files))
		}
	}

	if outcome == agreed {
		afterwards.prints("found")
		equal(t, b.paths(locationsOf(listing)), []string{b.chosenState(fresh)})
	}
	return outcome
}

// writeTo returns a box with the sample's files and variables, in which its dependency has been applied.
func (s *sample) writeTo(b *box) *box {
	withRoot := strings.NewReplacer("ROOT", b.dir).Replace
	for name, content := range s.files {
		b.write(name, withRoot(content))
	}

	b.sh("git init -q").ok()
	if s.hasDependency {
		b.in("names").sh("terragrunt apply -auto-approve").ok()
	}
	for _, variable := range s.env {
		b = b.with(withRoot(variable))
	}
	return b
}

// appliedState returns the one file that is a state with the samples' output.
func appliedState(t *testing.T, root string) string {
	var states []string
	check(filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(string(must(os.ReadFile(path))), `"sought":`) {
			states = append(states, path)
		}
		return err
	}))

	if len(states) != 1 {
		t.Fatalf("want one state, got %q", states)
	}
	return states[0]
}

// chosenState is empty if tfout found none.
func (b *box) chosenState(answer result) string {
	if match := regexp.MustCompile(`chose (\S+) \(`).FindStringSubmatch(answer.stderr); match != nil {
		return b.paths(match[1:])[0]
	}
	return ""
}

func (b *box) paths(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Clean(b.path(name)))
	}
	return paths
}
