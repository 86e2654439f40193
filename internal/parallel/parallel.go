// Package parallel shares work among the cores.
package parallel

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// Share deals the indexes below n, in batches, among runs of work on all cores.
// Each run can so keep scratch memory of its own. A single batch starts no goroutine.
func Share(n, batch int, work func(indexes iter.Seq[int])) {
	var dealt atomic.Int64
	indexes := func(yield func(int) bool) {
		for end := 0; end < n; {
			end = int(dealt.Add(int64(batch)))
			for i := end - batch; i < min(end, n); i++ {
				if !yield(i) {
					return
				}
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), n/batch) - 1 {
		workers.Go(func() { work(indexes) })
	}
	work(indexes)
	workers.Wait()
}
