package nodes

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// slotsPerWorker is the fewest nodes that are worth a goroutine.
const slotsPerWorker = 32

// share runs work on all cores, and deals the slots below n among the runs.
func share(n int, work func(slots iter.Seq[int])) {
	var next atomic.Int64
	slots := func(yield func(int) bool) {
		for slot := int(next.Add(1)) - 1; slot < n && yield(slot); {
			slot = int(next.Add(1)) - 1
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n/slotsPerWorker) - 1 {
		workers.Go(func() { work(slots) })
	}
	work(slots)
	workers.Wait()
}
