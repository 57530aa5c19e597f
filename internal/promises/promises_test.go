// Package promises holds tfout to what its releases promised. It has only tests.
package promises

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
)

var add = flag.Bool("add", false, "append what is new to testdata/later.txt; nothing is ever taken out")

// testdata/0.1.0.txt is the surface of commit 3a999bb, and this checksum keeps it so.
const firstReleaseSum = "8011a7248c78621a35f71a164b915e76971173cb62bfc8bdeed942cf5f60ac3c"

func TestEveryPromiseIsKept(t *testing.T) {
	first := string(testkit.Must(os.ReadFile("testdata/0.1.0.txt")))
	later := string(testkit.Must(os.ReadFile("testdata/later.txt")))
	promised := strings.Split(strings.TrimSpace(first+later), "\n")
	present := surface(t)

	t.Run("the first release's list is unchanged", func(t *testing.T) {
		testkit.Equal(t, fmt.Sprintf("%x", sha256.Sum256([]byte(first))), firstReleaseSum)
	})
	t.Run("nothing is gone", func(t *testing.T) {
		for _, line := range missingFrom(present, promised) {
			t.Errorf("promised, and gone or changed: %s", line)
		}
	})
	t.Run("what is new is recorded", func(t *testing.T) {
		added := strings.Join(missingFrom(promised, present), "\n")
		switch {
		case added != "" && *add:
			testkit.Write("testdata/later.txt", later+added+"\n")
		case added != "":
			t.Errorf("run `go test ./internal/promises -add` to promise these for good:\n%s", added)
		}
	})
}

func missingFrom(lines, wanted []string) []string {
	return slices.DeleteFunc(slices.Clone(wanted), func(line string) bool { return slices.Contains(lines, line) })
}
