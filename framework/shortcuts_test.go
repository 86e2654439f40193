package framework_test

// Each test here is a case where a tempting shortcut gives a wrong answer.

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func spreadPod(name string, options ...tu.PodOption) *v1.Pod {
	return tu.Pod(name, append(options, tu.Labels("app=web"), tu.Spread(zone, 1, "app=web"))...)
}

func TestSpreadRemembersTheThirdZone(t *testing.T) {
	inBothModes(t, zones("a", "b", "c"), func(t *testing.T, sim *simulator.Simulator) {
		for round := range 3 {
			open := []string{"a", "b", "c"}
			for len(open) > 0 {
				wantFeasible(t, sim, spreadPod("next"), open...)
				tu.Must(t, sim.Snapshot().Add(spreadPod(fmt.Sprint(open[0], round), tu.On(open[0]))))
				open = open[1:]
			}
		}
	})
}

func TestSpreadIgnoresATerminatingPodThatGoes(t *testing.T) {
	leaving := spreadPod("leaving", tu.On("a"), tu.Terminating())
	inBothModes(t, append(zones("a", "b"), leaving), func(t *testing.T, sim *simulator.Simulator) {
		wantFeasible(t, sim, spreadPod("next"), "a", "b")
		tu.Must(t, sim.Snapshot().Remove(leaving))
		wantFeasible(t, sim, spreadPod("next"), "a", "b")
	})
}

func TestSpreadCountsNothingForAnEmptySelector(t *testing.T) {
	inBothModes(t, zones("a", "b"), func(t *testing.T, sim *simulator.Simulator) {
		pod := tu.Pod("next", tu.Spread(zone, 1, ""))
		for _, other := range tu.Pods("other", 3, tu.On("a")) {
			wantFeasible(t, sim, pod, "a", "b")
			tu.Must(t, sim.Snapshot().Add(other))
		}
	})
}

func TestSpreadForgetsARevertedZone(t *testing.T) {
	objects := append(zones("a", "b"), spreadPod("0", tu.On("a")), spreadPod("1", tu.On("b")))
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		two, three := spreadPod("two"), spreadPod("three")
		three.Spec.TopologySpreadConstraints[0].MinDomains = new(int32(3))
		for range 2 {
			wantFeasible(t, sim, two, "a", "b")
			wantFeasible(t, sim, three)
			fork := sim.Snapshot().Fork()
			tu.Must(t, sim.Snapshot().Add(zones("c")...))
			wantFeasible(t, sim, two, "c")
			tu.Must(t, sim.Snapshot().Add(spreadPod("2", tu.On("c"))))
			wantFeasible(t, sim, three, "a", "b", "c")
			tu.Must(t, fork.Revert())
		}
	})
}

// The search for the smallest domains stops early, at a floor that it remembers.
func TestSpreadMinimumFallsWhenPodsLeave(t *testing.T) {
	objects := zones("a", "b", "c", "d", "e", "f", "g", "h")
	for i, node := range slices.Repeat(objects, 2) {
		objects = append(objects, spreadPod(fmt.Sprint(i), tu.On(node.(*v1.Node).Name)))
	}
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		for i, name := range []string{"a", "b", "c", "d", "e", "f", "g", "h"} {
			wantFeasible(t, sim, spreadPod("next"), "a", "b", "c", "d", "e", "f", "g", "h")
			fork := sim.Snapshot().Fork()
			tu.Must(t, sim.Snapshot().Remove(spreadPod(fmt.Sprint(i))))
			wantFeasible(t, sim, spreadPod("next"), name)
			tu.Must(t, fork.Revert())

			fork = sim.Snapshot().Fork()
			wantFeasible(t, sim, spreadPod("next"), "a", "b", "c", "d", "e", "f", "g", "h")
			tu.Must(t, sim.Snapshot().Add(zones("new")...))
			wantFeasible(t, sim, spreadPod("next"), "new")
			tu.Must(t, sim.Snapshot().Add(spreadPod("first", tu.On("new"))))
			wantFeasible(t, sim, spreadPod("next"), "new")
			tu.Must(t, fork.Revert())
		}
	})
}

func TestAntiAffinityEndsASkip(t *testing.T) {
	loner := func(node string) *v1.Pod { return tu.Pod("loner-"+node, tu.On(node), tu.AntiAffinity(host, "app=web")) }
	inBothModes(t, zones("a", "b", "c"), func(t *testing.T, sim *simulator.Simulator) {
		web := tu.Pod("web", tu.Labels("app=web"))
		wantFeasible(t, sim, web, "a", "b", "c")
		fork := sim.Snapshot().Fork()
		tu.Must(t, sim.Snapshot().Add(loner("a")))
		wantFeasible(t, sim, web, "b", "c")
		tu.Must(t, sim.Snapshot().Add(loner("b")))
		wantFeasible(t, sim, web, "c")
		tu.Must(t, fork.Revert())
		wantFeasible(t, sim, web, "a", "b", "c")
	})
}

func TestNodesThatShareAHostnameAreOneDomain(t *testing.T) {
	objects := cluster(tu.Node("a"), tu.Node("copy", tu.NodeLabels(host+"=a")), tu.Node("other"), tu.Pod("db", tu.Labels("app=db"), tu.On("a")))
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		wantFeasible(t, sim, tu.Pod("next", tu.AntiAffinity(host, "app=db")), "other")
	})
}

func TestAffinityFollowsNamespaceLabels(t *testing.T) {
	objects := append(zones("a", "b"), tu.Namespace("shop", "team=x"), tu.In("shop", tu.Pod("db", tu.Labels("app=db"), tu.On("a"))))
	pod := tu.Pod("next", tu.AntiAffinity(host, "app=db"))
	pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = tu.Selector("team=x")
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		wantFeasible(t, sim, pod, "b")
		tu.Must(t, sim.Snapshot().Update(tu.Namespace("shop", "team=y")))
		wantFeasible(t, sim, pod, "a", "b")
	})
}

func TestNominatedPodRepelsByALabelThatNoRunningPodReads(t *testing.T) {
	objects := append(zones("a", "b"), tu.Pod("waiting", tu.NominatedTo("a"), tu.AntiAffinity(host, "tier=front")))
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		wantFeasible(t, sim, tu.Pod("back", tu.Labels("tier=back"), tu.AntiAffinity(host, "app=x")), "a", "b")
		wantFeasible(t, sim, tu.Pod("front", tu.Labels("tier=front"), tu.AntiAffinity(host, "app=x")), "b")
	})
}

func TestSumsSurviveMoreChangesThanTheLogHolds(t *testing.T) {
	sim := tu.Simulator(t, zones("a", "b")...)
	apart := tu.Pod("apart", tu.AntiAffinity(host, "app=web"))
	wantFeasible(t, sim, spreadPod("next"), "a", "b")
	wantFeasible(t, sim, apart, "a", "b")
	tu.Must(t, sim.Snapshot().Add(tu.Node("c", tu.Zone("c")), spreadPod("0", tu.On("a")), spreadPod("1", tu.On("b"))))
	for range 10_000 {
		tu.Must(t, sim.Snapshot().Put(tu.Pod("churn", tu.On("a"))))
	}
	wantFeasible(t, sim, spreadPod("next"), "c")
	wantFeasible(t, sim, apart, "c")
}

func TestClaimsOfOneNameInTwoNamespaces(t *testing.T) {
	objects := append(zones("a"), tu.StorageClass("disk"), tu.Pod("user", tu.On("a"), tu.Mounts("data")))
	for _, namespace := range []string{"default", "other"} {
		claim, pv := tu.In(namespace, tu.VolumeClaim("data", "disk", "1Gi")), tu.Volume(namespace, "disk", "1Gi", nil)
		claim.Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOncePod}
		tu.BindVolume(claim, pv)
		objects = append(objects, claim, pv)
	}
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		tu.WantUnschedulable(t, sim, tu.Pod("second", tu.Mounts("data")), "VolumeRestrictions")
		tu.WantScheduled(t, sim, tu.In("other", tu.Pod("first", tu.Mounts("data"))))
		tu.WantUnschedulable(t, sim, tu.In("other", tu.Pod("second", tu.Mounts("data"))), "VolumeRestrictions")
	})
}

func TestOneVolumeAcrossRevertAndClone(t *testing.T) {
	objects := append(zones("a", "b"), tu.StaticStorageClass("local"), tu.Volume("pv", "local", "1Gi", tu.NodesWith(host, "b")),
		tu.VolumeClaim("x", "local", "1Gi"), tu.VolumeClaim("y", "local", "1Gi"))
	x, y := tu.Pod("x", tu.Mounts("x")), tu.Pod("y", tu.Mounts("y"))
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		fork := sim.Snapshot().Fork()
		tu.WantScheduled(t, sim, x, "b")
		tu.WantUnschedulable(t, sim, y, "VolumeBinding")
		clone := tu.SimulatorOf(t, sim.Snapshot().Clone())
		tu.Must(t, fork.Revert())

		tu.WantScheduled(t, sim, y, "b")
		tu.WantUnschedulable(t, clone, y, "VolumeBinding")
		if claim, _ := snapshot.Get[*v1.PersistentVolumeClaim](sim.Snapshot(), "default", "y"); claim.Spec.VolumeName != "pv" {
			t.Errorf("the claim is bound to %q, want pv", claim.Spec.VolumeName)
		}
	})
}

func TestRememberedPassStillReserves(t *testing.T) {
	objects := append(zones("a", "b"), tu.DeviceClass("gpu"), tu.Devices("a", 1), tu.Devices("b", 1), tu.StorageClass("disk"))
	var pods []*v1.Pod
	for _, name := range []string{"x", "y", "z"} {
		objects = append(objects, tu.DeviceClaim(name, "gpu", 1), tu.VolumeClaim(name, "disk", "1Gi"))
		pods = append(pods, tu.Pod(name, tu.Claims(name), tu.Mounts(name)))
	}
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		wantFeasible(t, sim, pods[2], "a", "b")
		for i, node := range []string{"a", "b"} {
			tu.WantScheduled(t, sim, pods[i], node)
			gpu, _ := snapshot.Get[*resourcev1.ResourceClaim](sim.Snapshot(), "default", pods[i].Name)
			disk, _ := snapshot.Get[*v1.PersistentVolumeClaim](sim.Snapshot(), "default", pods[i].Name)
			if a := gpu.Status.Allocation; a == nil || a.Devices.Results[0].Pool != node || len(gpu.Status.ReservedFor) != 1 || len(disk.Annotations) == 0 {
				t.Errorf("pod %s on node %s has the claims %v and %v", pods[i].Name, node, gpu.Status, disk.Annotations)
			}
		}
		tu.WantUnschedulable(t, sim, pods[2], "DynamicResources")
	})
}

func TestPoolOnTwoNodesSharesItsCounters(t *testing.T) {
	one := map[string]resourcev1.Counter{"links": {Value: resource.MustParse("1")}}
	objects := append(zones("a", "b"), tu.DeviceClass("gpu"), tu.DeviceClaim("x", "gpu", 1), tu.DeviceClaim("y", "gpu", 1))
	counters := tu.Devices("a", 0)
	counters.Name, counters.Spec.SharedCounters = "counters", []resourcev1.CounterSet{{Name: "switch", Counters: one}}
	pool := []*resourcev1.ResourceSlice{counters}
	for _, node := range []string{"a", "b"} {
		pool = append(pool, tu.Devices(node, 1, func(d *resourcev1.Device) {
			d.Name, d.ConsumesCounters = node, []resourcev1.DeviceCounterConsumption{{CounterSet: "switch", Counters: one}}
		}))
	}
	for _, slice := range pool {
		slice.Spec.Pool = resourcev1.ResourcePool{Name: "rack", ResourceSliceCount: 3}
	}
	inBothModes(t, append(objects, tu.Objects(pool)...), func(t *testing.T, sim *simulator.Simulator) {
		x, y := tu.Pod("x", tu.Claims("x")), tu.Pod("y", tu.Claims("y"))
		wantFeasible(t, sim, y, "a", "b")
		tu.WantScheduled(t, sim, x)
		wantFeasible(t, sim, y)
		tu.Must(t, sim.Snapshot().Remove(x))
		wantFeasible(t, sim, y, "a", "b")
	})
}

func extendedGPUs(node string, count int) []runtime.Object {
	class := tu.DeviceClass("gpu")
	class.Spec.ExtendedResourceName = new("example.com/gpu")
	return cluster(class, tu.Devices(node, count))
}

func TestExtendedResourcesConsumeDevices(t *testing.T) {
	inBothModes(t, zones("a"), func(t *testing.T, sim *simulator.Simulator) {
		pods := tu.Pods("train", 3, tu.Requests("example.com/gpu=1"))
		wantFeasible(t, sim, pods[0])
		tu.Must(t, sim.Snapshot().Add(extendedGPUs("a", 2)...))
		tu.WantScheduled(t, sim, pods[0])
		tu.WantScheduled(t, sim, pods[1])
		tu.WantUnschedulable(t, sim, pods[2], "DynamicResources")
		tu.Must(t, sim.Snapshot().Remove(pods[0]))
		tu.WantScheduled(t, sim, pods[2])
		if claims := snapshot.List[*resourcev1.ResourceClaim](sim.Snapshot()); len(claims) != 2 {
			t.Errorf("there are %d claims, want one for each running pod", len(claims))
		}
	})
}

func TestImageScoreSurvivesCopiesAndFollowsTheCluster(t *testing.T) {
	const image, size = "model:1", 800 << 20
	snap := tu.Snapshot(t, tu.Node("has", tu.HasImage(image, size)), tu.Node("lacks"))
	score := func(snap *snapshot.Snapshot) int64 {
		f, err := framework.New(snap)
		tu.Must(t, err)
		defer f.Close()
		cycle, err := f.Begin(t.Context(), tu.Pod("p", tu.Image(image)))
		tu.Must(t, err)
		scores, err := cycle.Score([]string{"has"})
		tu.Must(t, err)
		for _, s := range scores[0].Scores {
			if s.Name == "ImageLocality" {
				return s.Score
			}
		}
		return 0
	}
	first := score(snap)
	for _, pod := range tu.Pods("filler", 2, tu.On("has")) {
		snap = snap.Clone()
		tu.Must(t, snap.Add(pod))
	}
	if again := score(snap); first == 0 || again != first {
		t.Errorf("the score is %d, and %d after two copies", first, again)
	}
	tu.Must(t, snap.Add(tu.Node("too", tu.HasImage(image, size))))
	if wider := score(snap); wider <= first {
		t.Errorf("the score went from %d to %d as the image spread", first, wider)
	}
}

func TestRememberedVolumePatternStillReserves(t *testing.T) {
	objects := twoZones(tu.StorageClass("disk"))
	pods := tu.Pods("db", 3)
	for _, pod := range pods {
		tu.Mounts(pod.Name)(pod)
		objects = append(objects, tu.VolumeClaim(pod.Name, "disk", "1Gi"))
	}
	inBothModes(t, objects, func(t *testing.T, sim *simulator.Simulator) {
		for _, pod := range pods {
			placement, err := sim.Schedule(t.Context(), pod)
			tu.Must(t, err)
			claim, _ := snapshot.Get[*v1.PersistentVolumeClaim](sim.Snapshot(), pod.Namespace, pod.Name)
			if got := claim.Annotations["volume.kubernetes.io/selected-node"]; !placement.Fits() || got != placement.Node {
				t.Errorf("%s is on %q and its claim on %q", pod.Name, placement.Node, got)
			}
		}
	})
}
