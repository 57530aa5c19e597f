package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/tfout/tfout/internal/fault"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// terminalWidth is zero for anything but a terminal.
func terminalWidth(file *os.File) int {
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0
	}
	return width
}

// emit writes a command's whole result. On a terminal it is for reading, so nothing in it may act on the terminal.
func emit(data []byte) error {
	if stdoutWasClosed() {
		return errors.New("writing to standard output: it is closed")
	}
	if isTerminal(os.Stdout) {
		data = []byte(escapeControls(string(data), "\n\t"))
	}
	if _, err := os.Stdout.Write(data); err != nil {
		return fmt.Errorf("writing to standard output: %w", fault.WithoutPath(err))
	}
	return nil
}

func notify(message string) { printLine("tfout: " + message) }

// trace does not scrub, since it names locations, which hold no secret and may look like a URL's query.
func trace(message string) { fmt.Fprintln(os.Stderr, "tfout: "+escapeControls(message, "")) }

func printLine(line string) { fmt.Fprintln(os.Stderr, escapeControls(fault.Scrub(line), "")) }

// showProgress draws a spinner once a read has taken long enough to notice. Stop erases it.
func showProgress(states int) (stop func()) {
	const quiet, frame = 500 * time.Millisecond, 100 * time.Millisecond
	what := "state"
	if states > 1 {
		what = fmt.Sprintf("%d states", states)
	}

	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		started := time.Now()
		for drawn, wait := 0, quiet; ; drawn, wait = drawn+1, frame {
			select {
			case <-stopping:
				if drawn > 0 {
					fmt.Fprint(os.Stderr, "\r\x1b[K")
				}
				return
			case <-time.After(wait):
				fmt.Fprintf(os.Stderr, "\r\x1b[K%c reading %s (%.0fs)", `|/-\`[drawn%4], what, time.Since(started).Seconds())
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
