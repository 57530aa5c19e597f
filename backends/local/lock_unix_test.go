//go:build unix

package local

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/tfout/tfout/backends"
	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/testkit"
)

const holdVariable = "TFOUT_TEST_HOLD_LOCK"

// TestMain is also the program that holds a lock until its input ends, since a process cannot see its own.
func TestMain(m *testing.M) {
	path := os.Getenv(holdVariable)
	if path == "" {
		m.Run()
		return
	}

	file := testkit.Must(os.OpenFile(path, os.O_RDWR, 0))
	defer file.Close()
	testkit.Check(syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}))
	fmt.Println("held")
	_, _ = io.ReadAll(os.Stdin)
}

func holdLock(t *testing.T, path string) (process int, release func()) {
	holder := exec.CommandContext(t.Context(), testkit.Must(os.Executable()))
	holder.Env = append(os.Environ(), holdVariable+"="+path)
	input, output := testkit.Must(holder.StdinPipe()), testkit.Must(holder.StdoutPipe())
	testkit.Check(holder.Start())
	testkit.Must(bufio.NewReader(output).ReadString('\n'))

	return holder.Process.Pid, func() {
		testkit.Check(input.Close())
		testkit.Check(holder.Wait())
	}
}

func TestLock(t *testing.T) {
	dir := t.TempDir()
	look := func() backends.Lock { return testkit.Must(testkit.Lock(t, Driver(), backends.Source{Dir: dir})) }
	testkit.Equal(t, look(), backends.Lock{})

	process, release := holdLock(t, testkit.Write(dir+"/terraform.tfstate", "{}"))
	testkit.Equal(t, look(), backends.Lock{Held: true, Who: fmt.Sprint("process ", process)})

	testkit.Write(dir+"/.terraform.tfstate.lock.info", `{"Who": "ann", "Operation": "OperationTypeApply"}`)
	testkit.Equal(t, look(), backends.Lock{Held: true, Who: "ann", Operation: "apply"})

	// As after a run that was killed, the file that describes the holder stays.
	release()
	testkit.Equal(t, look(), backends.Lock{})
}

func TestAPipeHasNoLockAndNoHistory(t *testing.T) {
	dir := t.TempDir()
	testkit.Check(syscall.Mkfifo(dir+"/pipe", 0o600))

	for _, path := range []string{"pipe", "-"} {
		pipe := backends.Source{Dir: dir, Exact: true, Settings: testkit.Object{"path": path}}

		_, err := testkit.AllVersions(t, Driver(), pipe)
		testkit.Fails(t, err, backends.ErrNoHistory)

		_, err = testkit.Lock(t, Driver(), pipe)
		testkit.Fails(t, err, fault.ErrUsage, "a pipe cannot show its lock")
		testkit.Fails(t, err, backends.ErrNoLock)
	}
}
