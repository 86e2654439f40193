package simulator_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"go.uber.org/goleak"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// mixedLoad returns pods that use every index, and stores their claims.
func mixedLoad(snap *snapshot.Snapshot) ([]*v1.Pod, error) {
	small := tu.Requests("cpu=100m")
	pods := slices.Concat(
		tu.Pods("plain", 5, small, tu.Image("model:1")),
		tu.Pods("spread", 5, small, tu.Spread(v1.LabelTopologyZone, 1, "app=spread")),
		tu.Pods("apart", 5, small, tu.AntiAffinity(v1.LabelHostname, "app=apart")),
		tu.Pods("urgent", 2, tu.Requests("cpu=30"), tu.Priority(10)),
	)
	for _, name := range []string{"x", "y"} {
		if err := snap.Put(tu.DeviceClaim(name, tu.GPUClass, 1), tu.StorageClass("disk"), tu.VolumeClaim(name, "disk", "1Gi")); err != nil {
			return nil, err
		}
		pods = append(pods, tu.Pod(name, tu.Claims(name), tu.Mounts(name)))
	}
	return pods, nil
}

// fitMixedLoad returns where the load goes, and takes it back.
func fitMixedLoad(ctx context.Context, sim *simulator.Simulator) (nodes string, err error) {
	fork := sim.Snapshot().Fork()
	defer fork.Revert()
	pods, err := mixedLoad(sim.Snapshot())
	if err != nil {
		return "", err
	}
	result, err := sim.Fit(ctx, pods)
	if err != nil {
		return "", err
	}
	return nodesOfPods(result), nil
}

var busyCluster = tu.Cluster{Nodes: 230, PodsPerNode: 5, GPUsPerNode: 2, UsedGPUsPerNode: 1}

// Run it with -race: clones share memory with each other and with readers.
func TestClonesAndReadersRunConcurrently(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	objects := busyCluster.Objects()
	want, err := fitMixedLoad(t.Context(), tu.Simulator(t, objects...))
	tu.Must(t, err)

	for _, warm := range []bool{false, true} {
		base := tu.Simulator(t, objects...)
		if warm {
			_, err = fitMixedLoad(t.Context(), base)
			tu.Must(t, err)
		}
		var workers sync.WaitGroup
		whatIf := func(sim *simulator.Simulator) {
			if got, err := fitMixedLoad(t.Context(), sim); err != nil || got != want {
				t.Errorf("got %q, %v, want %q", got, err, want)
			}
		}
		for range 3 {
			workers.Go(func() {
				clone, err := base.Clone()
				if err != nil {
					t.Error(err)
					return
				}
				defer clone.Close()
				whatIf(clone)
			})
			workers.Go(func() { readEverything(t, base.Snapshot()) })
		}
		workers.Wait()

		// The original may write while its clone does.
		spare := tu.SimulatorOf(t, base.Snapshot().Clone())
		workers.Go(func() { whatIf(spare) })
		whatIf(base)
		workers.Wait()
		wantUnchanged(t, tu.Snapshot(t, objects...), base)
	}
}

func readEverything(t *testing.T, snap *snapshot.Snapshot) {
	t.Helper()
	nodes, _ := snap.NodeInfos().List()
	repelling, _ := snap.NodeInfos().HavePodsWithRequiredAntiAffinityList()
	devices, _ := snap.ResourceClaims().ListAllAllocatedDevices()
	pools, _ := snap.ResourceSlices().ListWithDeviceTaintRules()
	got := fmt.Sprint(len(nodes), len(repelling) > 0, len(devices), len(pools), len(snapshot.List[*resourcev1.ResourceClaim](snap)),
		len(snap.PodsOn("node-00001")), len(snap.Pending()), len(snap.Problems()), len(snap.DRA().View("node-00001").Slices),
		snap.StorageInfos().IsPVCUsedByPods("default/x"), snap.DeviceClassResolver().GetDeviceClass("example.com/gpu") != nil)
	if want := "230 true 230 230 230 5 0 0 1 false false"; got != want {
		t.Errorf("read %q, want %q", got, want)
	}
}

// The cluster is large enough for searches to stop early, so the answers depend
// on where each one starts.
func TestRevertedOrFailedWorkLeavesNoTraceInLaterAnswers(t *testing.T) {
	objects := busyCluster.Objects()
	want, err := fitMixedLoad(t.Context(), tu.Simulator(t, objects...))
	tu.Must(t, err)

	sim := tu.Simulator(t, objects...)
	snap := sim.Snapshot()
	running := snap.PodsOn("node-00001")[0].DeepCopy()
	running.Spec.NodeName, running.Spec.ResourceClaims = "", nil
	for name, work := range map[string]func(){
		"a reverted fork": func() {
			fork := snap.Fork()
			tu.Must(t, snap.Remove(tu.Node("node-00003")))
			tu.WantScheduled(t, sim, tu.Pod("p"))
			tu.Must(t, snap.Sync(objects[:len(objects)/2]...))
			tu.Must(t, fork.Revert())
		},
		"a check": func() { tu.WantFits(t, sim, tu.Pod("p"), "node-00100") },
		"a failed Schedule": func() {
			if _, err := sim.Schedule(t.Context(), running); err == nil {
				t.Error("a running pod was scheduled again")
			}
		},
	} {
		work()
		if got, err := fitMixedLoad(t.Context(), sim); err != nil || got != want {
			t.Errorf("after %s: got %q, %v, want %q", name, got, err, want)
		}
	}
}

// fuse is a context that ends when it has been consulted so many times.
type fuse struct {
	context.Context //nolint:containedctx // it is one
	cancel          context.CancelFunc
	left            int
}

func (f *fuse) burn() {
	if f.left--; f.left < 0 {
		f.cancel()
	}
}

func (f *fuse) Err() error {
	f.burn()
	return f.Context.Err()
}

func (f *fuse) Done() <-chan struct{} {
	f.burn()
	return f.Context.Done()
}

func TestCancellationAtAnyPointLeavesNoTrace(t *testing.T) {
	objects := tu.Cluster{Nodes: 6, PodsPerNode: 3, GPUsPerNode: 1}.Objects()
	for _, node := range []string{"node-00000", "node-00001", "node-00002", "node-00003"} {
		objects = append(objects, tu.Pod(node, tu.Labels("app=apart"), tu.On(node)))
	}
	want, err := fitMixedLoad(t.Context(), tu.Simulator(t, objects...))
	tu.Must(t, err)
	for patience := 0; ; patience += 3 {
		// New plugins each time, so that it is their caches that are cut short.
		sim := tu.Simulator(t, objects...)
		ctx, cancel := context.WithCancel(t.Context())
		got, err := fitMixedLoad(&fuse{ctx, cancel, patience}, sim)
		cancel()
		finished := err == nil
		if !finished {
			got, err = fitMixedLoad(t.Context(), sim)
		}
		if err != nil || got != want {
			t.Fatalf("cancelled after %d looks: got %q, %v, want %q", patience, got, err, want)
		}
		if finished {
			if patience < 100 {
				t.Errorf("Fit looked at its context only %d times", patience)
			}
			return
		}
	}
}
