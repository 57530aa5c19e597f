package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tfout/tfout/internal/app"
	"github.com/tfout/tfout/internal/config"
	"github.com/tfout/tfout/internal/testkit"
)

// The collector's work depends on the whole life of a process, so each round of the benchmark is one.
const stateVariable, withoutVariable = "TFOUT_TEST_STATE", "TFOUT_TEST_WITHOUT"

func TestMain(m *testing.M) {
	if state := os.Getenv(stateVariable); state != "" {
		renderWithout(os.Getenv(withoutVariable), state)
		return
	}
	m.Run()
}

// renderWithout does what `tfout inventory` does, without one thing, and prints the process's status.
func renderWithout(without, state string) {
	// Its garbage counts towards the first collection.
	NewRoot(nil, "inventory")
	reader := app.New(nil)
	call := testkit.Must(config.FromFlags(nil, []string{state}))
	c := testkit.Must(reader.Configure(context.Background(), call, comparing))

	if without == "other cores" {
		runtime.GOMAXPROCS(1)
	}
	if without != "tuning" {
		tuneGarbageCollection()
	}
	built := testkit.Must(reader.Inventory(context.Background(), c))
	if without != "collecting" {
		collectBeforeRendering(built)
	}
	testkit.Must(built.Inventory.JSONPieces())

	fmt.Printf("%s", testkit.Must(os.ReadFile("/proc/self/status")))
}

func BenchmarkInventory(b *testing.B) {
	for _, hosts := range []int{30, 30_000} {
		state := testkit.Write(filepath.Join(b.TempDir(), "state"), testkit.LargeState(50, hosts))
		for _, without := range []string{"nothing", "tuning", "collecting", "other cores"} {
			b.Run(fmt.Sprint(hosts, " hosts without ", without), func(b *testing.B) {
				var kilobytes float64
				for b.Loop() {
					kilobytes += peakOfOneRun(b, state, without)
				}
				b.ReportMetric(kilobytes*1024/1e6/float64(b.N), "peak-MB")
			})
		}
	}
}

func peakOfOneRun(b *testing.B, state, without string) (kilobytes float64) {
	command := exec.CommandContext(b.Context(), testkit.Must(os.Executable()))
	command.Env = []string{stateVariable + "=" + state, withoutVariable + "=" + without}

	_, peak, _ := strings.Cut(string(testkit.Must(command.Output())), "VmHWM:")
	testkit.Must(fmt.Sscan(peak, &kilobytes))
	return kilobytes
}
