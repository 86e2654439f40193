package simulator_test

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// The fast path packs a run of replicas in one step, and plain mode one by one.
func TestPackedPlansAreThoseOfPlainMode(t *testing.T) {
	eachSeed(t, 30, func(t *testing.T, r *rand.Rand) {
		snap := randomCluster(t, r, r.IntN(7)).Snapshot()
		pods, groups := randomScaleUp(r)
		pods = append(pods, tu.Pods("small", 50, tu.Requests("cpu=100m"))...) // too many for the slow search
		tu.Must(t, snap.Add(tu.Objects(pods[:r.IntN(len(pods))])...))         // these are pending already
		var after [2]*snapshot.Snapshot
		for i, options := range [...][]simulator.Option{nil, {framework.Plain()}} {
			after[i] = snap.Clone()
			plan, err := tu.SimulatorOf(t, after[i], options...).ScaleUp(t.Context(), pods, groups, simulator.ScaleUpOptions{Packed: true})
			tu.Must(t, err)
			if diff := tu.Diff(snap, after[i]); diff != "" {
				t.Fatalf("planning changed the snapshot:\n%s", diff)
			}
			tu.Must(t, after[i].Apply(plan.Changes))
		}
		if diff := cmp.Diff(after[1].Objects(), after[0].Objects()); diff != "" {
			t.Errorf("the cluster after the plan (-plain +fast):\n%s", diff)
		}
	})
}

func TestScaleUpRefusesAReplicaThatHasANode(t *testing.T) {
	sim := tu.Simulator(t, cpuNode("a", 1), tu.Pod("web-2", tu.On("a")))
	groups := []*nodegroup.NodeGroup{tu.NodeGroup(cpuNode("group", 8))}
	_, err := sim.ScaleUp(t.Context(), tu.Pods("web", 4, tu.Requests("cpu=2")), groups, simulator.ScaleUpOptions{Packed: true})
	if !errors.Is(err, framework.ErrBound) {
		t.Errorf("error = %v, want %v", err, framework.ErrBound)
	}
}

func wantPacked(t *testing.T, sim *simulator.Simulator, pods []*v1.Pod, group *nodegroup.NodeGroup, nodes, unplaced int) {
	t.Helper()
	plan, err := sim.ScaleUp(t.Context(), pods, []*nodegroup.NodeGroup{group}, simulator.ScaleUpOptions{Packed: true})
	if tu.Must(t, err); len(plan.NewNodes) != nodes || len(plan.Unplaced()) != unplaced {
		t.Errorf("%d new nodes leave %d pods out, want %d and %d", len(plan.NewNodes), len(plan.Unplaced()), nodes, unplaced)
	}
}

func TestPackedReplicasDoNotShareAnExclusiveClaim(t *testing.T) {
	config, err := framework.ParseConfig([]byte(`apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles: [{plugins: {multiPoint: {disabled: [{name: VolumeBinding}, {name: NodeVolumeLimits}]}}}]`))
	tu.Must(t, err)
	claim, volume := tu.VolumeClaim("data", "disk", "1Gi"), tu.Volume("pv", "disk", "1Gi", nil)
	claim.Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOncePod}
	tu.BindVolume(claim, volume)
	sim := tu.SimulatorOf(t, tu.Snapshot(t, claim, volume), framework.WithConfig(config))
	wantPacked(t, sim, tu.Pods("db", 3, tu.Mounts("data")), tu.NodeGroup(cpuNode("group", 4)), 1, 2)
}

func TestPackedReplicasThatHaveFinishedTakeNoRoom(t *testing.T) {
	pods := tu.Pods("job", 60, tu.Requests("cpu=1"))
	for _, pod := range pods[:56] {
		pod.Status.Phase = v1.PodSucceeded
	}
	wantPacked(t, tu.Simulator(t), pods, tu.NodeGroup(cpuNode("group", 4)), 1, 0)
}

func TestPackedReplicasTryTheNodesThatASiblingPassedOver(t *testing.T) {
	pods := tu.Pods("web", 60, tu.Requests("cpu=1"), tu.OwnedBy(tu.ReplicaSet("web", 1)))
	tu.Labels("role=canary")(pods[0])
	sim := tu.Simulator(t, cpuNode("a", 59), cpuNode("b", 1), tu.Pod("guard", tu.On("a"), tu.AntiAffinity(v1.LabelHostname, "role=canary")))
	wantPacked(t, sim, pods, tu.NodeGroup(cpuNode("group", 4)), 0, 0)
}

// The first replica is rejected, which must not count for the second.
func TestFitTellsApartReplicasThatHoldRoomAlready(t *testing.T) {
	wantSecondOnly := func(t *testing.T, sim *simulator.Simulator, pods []*v1.Pod) {
		t.Helper()
		result, err := sim.Fit(t.Context(), pods)
		if tu.Must(t, err); result.Pods[0].Fits() || !result.Pods[1].Fits() {
			t.Errorf("the pods are on %q and %q, want only the second placed", result.Pods[0].Node, result.Pods[1].Node)
		}
	}
	t.Run("a nomination", func(t *testing.T) {
		pods := tu.Pods("web", 2, tu.Requests("cpu=1"))
		stored := pods[1].DeepCopy()
		tu.NominatedTo("a")(stored)
		wantSecondOnly(t, tu.Simulator(t, cpuNode("a", 1), stored), pods)
	})
	t.Run("a claim for an extended resource", func(t *testing.T) {
		class, slice := tu.DeviceClass("gpu"), tu.Devices("a", 1)
		class.Spec.ExtendedResourceName = new("example.com/gpu")
		pods := tu.Pods("web", 2, tu.Requests("example.com/gpu=1"))
		owner := pods[1].DeepCopy()
		tu.On("a")(owner)
		claim := tu.Allocate(tu.DeviceClaim("leftover", "gpu", 1), owner, slice.Spec.Devices[0].Name)
		claim.Annotations = map[string]string{resourcev1.ExtendedResourceClaimAnnotation: "true"}
		claim.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, v1.SchemeGroupVersion.WithKind("Pod"))}
		wantSecondOnly(t, tu.Simulator(t, cpuNode("a", 1), class, slice, claim, pods[0], pods[1]), pods)
	})
}
