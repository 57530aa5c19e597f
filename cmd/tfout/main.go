// Command tfout hands the outputs of Terraform and OpenTofu states to Ansible and to shells.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/tfout/tfout/internal/cli"
)

// grace is how long an interrupted command has to tidy up.
const grace = 300 * time.Millisecond

func main() {
	signals := make(chan os.Signal, 1)
	for _, wanted := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		// A signal that the parent ignores stays ignored, also for the command of `tfout exec`.
		if !signal.Ignored(wanted) {
			signal.Notify(signals, wanted)
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	finished := make(chan int, 1)
	go func() { finished <- cli.Run(ctx, os.Args[1:]) }()
	for {
		select {
		case status := <-finished:
			cancel()
			os.Exit(status)
		case received := <-signals:
			if cli.ChildHasSignals() {
				continue
			}
			cancel()
			select {
			case <-finished:
			case <-time.After(grace):
			}
			dieOf(received)
		}
	}
}

// dieOf raises the signal again, so that a shell's loop stops too.
func dieOf(received os.Signal) {
	signal.Reset(received)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(received) == nil {
		time.Sleep(grace)
	}
	os.Exit(130)
}
