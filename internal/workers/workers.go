// Package workers does the parts of a job at once, and waits for them. A panic comes back to the caller.
package workers

import (
	"cmp"
	"runtime"
	"sync"
)

// Each does a job for each number below count, and at most limit of them at once.
func Each(count, limit int, job func(i int)) {
	slots := make(chan struct{}, limit)
	panics := make([]any, count)
	var jobs sync.WaitGroup
	for i := range count {
		slots <- struct{}{}
		jobs.Go(func() {
			defer func() {
				panics[i] = recover()
				<-slots
			}()
			job(i)
		})
	}
	jobs.Wait()

	for _, value := range panics {
		if value != nil {
			panic(value)
		}
	}
}

// OnEachCore gives each core a stretch of the numbers below count, as long as each gets leastPerCore.
func OnEachCore(count, leastPerCore int, job func(start, end int)) {
	_, _ = Gather(count, leastPerCore, func(start, end int) (struct{}, error) {
		job(start, end)
		return struct{}{}, nil
	})
}

// Gather is OnEachCore for a job with results. It returns them in order, and the earliest error, so that neither
// depends on which core was first.
func Gather[T any](count, leastPerCore int, job func(start, end int) (T, error)) ([]T, error) {
	parts := max(1, min(count/leastPerCore, runtime.GOMAXPROCS(0)))
	results, failures := make([]T, parts), make([]error, parts)
	Each(parts, parts, func(part int) {
		results[part], failures[part] = job(part*count/parts, (part+1)*count/parts)
	})
	return results, cmp.Or(failures...)
}
