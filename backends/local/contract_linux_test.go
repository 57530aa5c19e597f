package local

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/testkit/drivertest"
)

func TestContract(t *testing.T) {
	dir := t.TempDir()
	path := func(key string) string { return filepath.Join(dir, key) }

	drivertest.Run(t, Driver(), drivertest.Store{
		Settings: func(_, key, _ string) testkit.Object {
			return testkit.Object{"path": path(key), "workspace_dir": path(key + ".d")}
		},
		Put:      func(key, content string) { testkit.Write(path(key), content) },
		Snapshot: func() string { return listing(dir) },
		Apply: func(key string, saves ...string) {
			if before, err := os.ReadFile(path(key)); err == nil && len(saves) > 0 {
				testkit.Write(path(key)+".backup", string(before))
			}
			for _, content := range saves {
				testkit.Write(path(key), content)
			}
		},
		ShowsRuns: true,
		Deny:      func(key string) func() { return makeUnreadable(path(key)) },
		Shorten:   func(key string, size int64) { testkit.Check(os.Truncate(path(key), size)) },
	})
}

// listing has the folder's own time too, which shows a file that was made and removed again.
func listing(dir string) string {
	text := fmt.Sprintln(testkit.Must(os.Stat(dir)).ModTime())
	for _, entry := range testkit.Must(os.ReadDir(dir)) {
		info := testkit.Must(entry.Info())
		text += fmt.Sprintln(entry.Name(), info.Size(), info.ModTime())
	}
	return text
}

// makeUnreadable denies a file to this goroutine, even as root, until the result is called.
func makeUnreadable(path string) (restore func()) {
	const nobody = 65534
	runtime.LockOSThread()
	testkit.Check(os.Chmod(path, 0))
	_ = syscall.Setfsuid(nobody)

	return func() {
		_ = syscall.Setfsuid(os.Geteuid())
		testkit.Check(os.Chmod(path, 0o600))
		runtime.UnlockOSThread()
	}
}
