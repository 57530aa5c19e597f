package workers_test

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tfout/tfout/internal/testkit"
	"github.com/tfout/tfout/internal/workers"
)

func TestEachKeepsToItsLimit(t *testing.T) {
	var running, done atomic.Int32
	workers.Each(20, 3, func(int) {
		if running.Add(1) > 3 {
			t.Error("more than three ran at once")
		}
		time.Sleep(time.Millisecond)
		running.Add(-1)
		done.Add(1)
	})
	testkit.Equal(t, done.Load(), int32(20))
}

func TestAPanicComesBackToTheCaller(t *testing.T) {
	defer func() { testkit.Equal(t, recover(), any("job 0")) }()
	workers.Each(3, 1, func(i int) { panic(fmt.Sprint("job ", i)) })
}

func TestGatherKeepsTheOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	stretches := func(count int) string {
		return fmt.Sprint(testkit.Must(workers.Gather(count, 10, func(start, end int) ([]int, error) {
			return []int{start, end}, nil
		})))
	}

	testkit.Equal(t, stretches(0), "[[0 0]]")
	testkit.Equal(t, stretches(19), "[[0 19]]")
	testkit.Equal(t, stretches(100), "[[0 33] [33 66] [66 100]]")

	_, err := workers.Gather(100, 10, func(start, _ int) (int, error) { return 0, fmt.Errorf("from %d", start) })
	testkit.Fails(t, err, nil, "from 0")
}
