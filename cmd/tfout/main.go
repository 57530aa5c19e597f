// Command tfout hands the outputs of Terraform and OpenTofu states to Ansible and to shells.
package main

import (
	"context"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/tfout/tfout/internal/cli"
	"github.com/tfout/tfout/internal/environ"
)

// grace is how long an interrupted command has to tidy up.
const grace = 300 * time.Millisecond

func main() {
	// net/http and some SDKs write to the standard logger, and Ansible shows any stderr as an error.
	log.SetOutput(io.Discard)

	ctx, cancel := context.WithCancel(context.Background())
	finished := make(chan struct{})
	// Beside the work, since subscribing starts two threads.
	go func() {
		received := awaitSignal()
		cancel()
		select {
		case <-finished:
		case <-time.After(grace):
		}
		dieOf(received)
	}()

	status := cli.Run(ctx, os.Args[1:], environ.FromProcess())
	close(finished)
	if ctx.Err() != nil {
		// The goroutine above ends the process, with the signal.
		select {}
	}
	os.Exit(status)
}

func awaitSignal() os.Signal {
	signals := make(chan os.Signal, 1)
	for _, wanted := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		// A signal that the parent ignores stays ignored, also for the command of `tfout exec`.
		if !signal.Ignored(wanted) {
			signal.Notify(signals, wanted)
		}
	}

	for {
		if received := <-signals; !cli.ChildHasSignals() {
			return received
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
