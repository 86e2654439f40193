package snapshot_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func TestForksEndInOrderAndOnce(t *testing.T) {
	snap := tu.Snapshot(t)
	outer, inner := snap.Fork(), snap.Fork()
	tu.Must(t, snap.Add(tu.Node("a")))
	wantError(t, outer.Commit(), snapshot.ErrForkOrder)
	wantError(t, outer.Revert(), snapshot.ErrForkOrder)

	tu.Must(t, inner.Commit())
	wantError(t, inner.Commit(), snapshot.ErrForkEnded)
	tu.Must(t, inner.Revert())
	wantHolds(t, snap, tu.Node("a"))

	tu.Must(t, outer.Revert())
	wantHolds(t, snap)
}

func TestApplyIsWholeOrNothing(t *testing.T) {
	snap := tu.Snapshot(t, tu.Node("a"), tu.Node("b"))
	clone := snap.Clone()
	fork := clone.Fork()
	tu.Must(t, clone.Add(tu.Pod("p", tu.On("a"))))
	tu.Must(t, clone.Remove(tu.Node("b")))

	moved := snap.Clone()
	tu.Must(t, moved.Update(tu.Node("b", tu.Cordoned())))
	wantError(t, moved.Apply(fork.Changes()), snapshot.ErrConflict)
	wantHolds(t, moved, tu.Node("a"), tu.Node("b", tu.Cordoned()))

	tu.Must(t, snap.Apply(fork.Changes()))
	wantHolds(t, snap, clone.Objects()...)
}

func TestPluginMutationsEndWithoutATrace(t *testing.T) {
	old := tu.Pod("old", tu.On("a"))
	snap := tu.Snapshot(t, tu.Node("a"), old)
	info, err := framework.NewPodInfo(tu.Pod("new"))
	tu.Must(t, err)
	if snap.AddPod(info, "a") == nil || snap.EndMutations() == nil {
		t.Error("mutations work without StartMutations")
	}

	tu.Must(t, snap.StartMutations())
	tu.Must(t, snap.AddPod(info, "a"))
	wantError(t, snap.RemovePod(klog.Logger{}, old, "b"), snapshot.ErrNotFound)
	tu.Must(t, snap.RemovePod(klog.Logger{}, old, "a"))
	if pods := snap.PodsOn("a"); len(pods) != 1 || pods[0].Name != "new" {
		t.Errorf("the node has %v, want the new pod", pods)
	}
	tu.Must(t, snap.EndMutations())
	wantHolds(t, snap, tu.Node("a"), old)
}

func TestPodGroupStateFollowsItsPods(t *testing.T) {
	pods := tu.Pods("train", 3, tu.MemberOf("gang"))
	pods[2].Status.Phase = v1.PodFailed
	snap := tu.Snapshot(t, tu.Gang("gang", 2), pods[0], pods[1], pods[2])
	want := func(scheduled int) {
		t.Helper()
		state, err := snap.PodGroupStates().Get("default", "gang")
		tu.Must(t, err)
		if state.AllPods().Len() != 2 || state.ScheduledPodsCount() != scheduled || state.AssignedPods().Len() != scheduled || len(state.UnscheduledPods()) != 2-scheduled {
			t.Errorf("the group has %d pods, %d scheduled, want 2 and %d", state.AllPodsCount(), state.ScheduledPodsCount(), scheduled)
		}
	}
	fork := snap.Fork()
	tu.Must(t, snap.Update(tu.Pod("train-0", tu.MemberOf("gang"), tu.On("a"))))
	want(1)
	tu.Must(t, fork.Revert())
	want(0)

	if _, err := snap.PodGroupStates().Get("other", "gang"); err == nil {
		t.Error("an unknown group has a state")
	}
	key := fwk.PodGroupKey("default", "gang")
	if root, ok, err := snap.GetRootKeyForGroup(key); root != key || !ok || err != nil {
		t.Errorf("the root is %v, %v, %v, want the group itself", root, ok, err)
	}
}
