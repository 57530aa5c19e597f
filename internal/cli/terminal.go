package cli

import (
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/tfout/tfout/internal/fault"
	"github.com/tfout/tfout/internal/load"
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
	if isTerminal(os.Stdout) {
		data = []byte(escapeControls(string(data), "\n\t"))
	}
	if _, err := os.Stdout.Write(data); err != nil {
		return fmt.Errorf("writing to standard output: %w", fault.WithoutPath(err))
	}
	return nil
}

func notify(message string) { printLine("tfout: " + message) }

func printLine(line string) { fmt.Fprintln(os.Stderr, harmless(line)) }

// harmless keeps a name from a state from acting on a terminal, or on a CI runner: Azure's and GitHub's obey a
// logging command anywhere in a line of stderr.
func harmless(line string) string {
	return strings.NewReplacer("##vso[", "##vso [", "##[", "## [").Replace(escapeControls(line, ""))
}

// showProgress draws a spinner once a read has taken long enough to notice. Stop erases it.
func showProgress(progress *load.Progress) (stop func()) {
	const quiet, frame = 500 * time.Millisecond, 100 * time.Millisecond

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
				fmt.Fprintf(os.Stderr, "\r\x1b[K%c %s (%.0fs)", `|/-\`[drawn%4], describe(progress), time.Since(started).Seconds())
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func describe(progress *load.Progress) string {
	text := "finding states"
	if found := progress.Found.Load(); found == 1 {
		text = "reading state"
	} else if found > 1 {
		text = fmt.Sprintf("reading %d states, %d done", found, progress.Done.Load())
	}

	if progress.Retrying.Load() > 0 {
		text += "; a server is busy or failing, trying again"
	}
	return text
}
