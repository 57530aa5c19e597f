package load

import (
	"runtime"
	"sync"
)

// inParallel does a job for each number below count, and waits for them all.
func inParallel(count int, job func(i int)) {
	slots := make(chan struct{}, maxConcurrentReads)
	var jobs sync.WaitGroup
	for i := range count {
		slots <- struct{}{}
		jobs.Go(func() {
			defer func() { <-slots }()
			job(i)
		})
	}
	jobs.Wait()
}

// onEachCore shares the numbers below count out in stretches, if they are many. A panic comes back to the caller.
func onEachCore(count int, job func(start, end int)) {
	const leastPerCore = 50

	parts := min(count/leastPerCore+1, runtime.GOMAXPROCS(0))
	panics := make([]any, parts)
	inParallel(parts, func(part int) {
		defer func() { panics[part] = recover() }()
		job(part*count/parts, (part+1)*count/parts)
	})

	for _, value := range panics {
		if value != nil {
			panic(value)
		}
	}
}
