package oracle_test

import (
	"fmt"
	"runtime"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// wantFlatHeap compares the first half of the rounds with the second. Bounded
// caches fill and start afresh, so it takes the peak of each half, and allows
// a fifth more for where the samples fall.
func wantFlatHeap(t *testing.T, rounds int, round func(i int)) {
	t.Helper()
	const samples = 40
	base := liveHeap()
	var heaps []int64
	for i := range rounds {
		if round(i); (i+1)%(rounds/samples) == 0 {
			heaps = append(heaps, liveHeap()-base)
		}
	}
	early, late := slices.Max(heaps[:samples/2]), slices.Max(heaps[samples/2:])
	t.Logf("%d rounds: the heap peaked %d KiB above its start in the first half, and %d KiB in the second", rounds, early>>10, late>>10)
	if late > early+early/5 {
		t.Errorf("the heap grew by %d KiB", (late-early)>>10)
	}
}

// novelPod is of a shape, a spread and an affinity class that no earlier pod had.
func novelPod(i int, options ...tu.PodOption) *v1.Pod {
	app := fmt.Sprint("app=new-", i)
	return tu.Pod(fmt.Sprint("new-", i), append(options, tu.Labels(app), tu.Requests(fmt.Sprintf("memory=%d", i+1)),
		tu.Spread(v1.LabelTopologyZone, 1, app), tu.AntiAffinity(v1.LabelHostname, app))...)
}

func TestHeapIsFlatOverForks(t *testing.T) {
	rounds := 40_000
	if *soak {
		rounds = 1_000_000
	}
	sim := tu.Simulator(t, tu.Cluster{Nodes: 10, PodsPerNode: 5}.Objects()...)
	wantFlatHeap(t, rounds, func(i int) {
		fork := sim.Snapshot().Fork()
		tu.Must(t, sim.Snapshot().Add(tu.Node(fmt.Sprint("new-", i), tu.Zone(fmt.Sprint("zone-", i)))))
		placement, err := sim.Schedule(t.Context(), novelPod(i), simulator.FirstFit())
		if err != nil || !placement.Fits() {
			t.Fatalf("round %d: %+v, %v", i, placement, err)
		}
		tu.Must(t, fork.Revert())
	})
}

func TestHeapIsFlatOverSyncs(t *testing.T) {
	const pods = 200
	rounds := 200
	if *soak {
		rounds = 1000
	}
	base := slices.Clip(tu.Cluster{Nodes: 20, PodsPerNode: 5, GPUsPerNode: 1}.Objects())
	sim := tu.Simulator(t, base...)
	wantFlatHeap(t, rounds, func(i int) {
		node := fmt.Sprint("new-", i)
		objects := append(base, tu.Node(node, tu.Zone("zone-0")), tu.Devices(node, 1), tu.DeviceClaim(node, tu.GPUClass, 1)) //nolint:gocritic // base is clipped
		for n := range pods {
			pod := novelPod(i*pods+n, tu.On(fmt.Sprintf("node-%05d", n%20)))
			pod.ResourceVersion = "1"
			objects = append(objects, pod)
		}
		tu.Must(t, sim.Snapshot().Sync(objects...))
		tu.WantScheduled(t, sim, novelPod(rounds*pods+i, tu.Claims(node)))
	})
}
