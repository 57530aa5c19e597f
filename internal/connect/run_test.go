package connect

import (
	"context"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
)

func TestOneCallersTimeoutDoesNotFailAnother(t *testing.T) {
	run := WithRun(t.Context(), time.Minute)
	short, cancel := context.WithTimeout(run, 50*time.Millisecond)
	defer cancel()

	started := make(chan struct{})
	go func() {
		_, _ = Once(short, "token", func() (string, error) {
			close(started)
			<-short.Done()
			return "", short.Err()
		})
	}()
	<-started

	if got, err := Once(run, "token", func() (string, error) { return "signed in", nil }); got != "signed in" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnceKeepsAResultAndForgetsAFailure(t *testing.T) {
	run := WithRun(t.Context(), time.Minute)

	_, err := Once(run, "token", func() (string, error) { panic("broken") })
	testkit.Fails(t, err, nil, "internal error: broken")

	for _, computed := range []string{"first", "second"} {
		got, err := Once(run, "token", func() (string, error) { return computed, nil })
		testkit.Equal(t, testkit.Must(got, err), "first")
	}
}
