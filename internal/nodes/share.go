package nodes

import (
	"iter"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
)

// slotsPerWorker is the fewest nodes that are worth a goroutine.
const slotsPerWorker = 32

// PodsWhere returns the pods on nodes that satisfy match, by slot. It calls match
// on all cores.
func (t *Table) PodsWhere(match func(*v1.Pod) bool) []*v1.Pod {
	found := make([][]*v1.Pod, t.Len())
	share(t.Len(), func(slots iter.Seq[int]) {
		for slot := range slots {
			for _, info := range t.infos[slot].Pods {
				if match(info.GetPod()) {
					found[slot] = append(found[slot], info.GetPod())
				}
			}
		}
	})
	return slices.Concat(found...)
}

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
