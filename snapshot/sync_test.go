package snapshot_test

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func versioned(pod *v1.Pod) { pod.ResourceVersion = "1" }

func TestSyncTouchesOnlyWhatDiffers(t *testing.T) {
	node := tu.Node("a")
	snap := tu.Snapshot(t, node, tu.Pod("equal", tu.On("a")), tu.Pod("versioned", versioned), tu.Pod("edited"), tu.Pod("gone"))
	fork := snap.Fork()
	next := []runtime.Object{node, tu.Pod("equal", tu.On("a")), tu.Pod("versioned", versioned), tu.Pod("edited", tu.On("a")), tu.Pod("new")}
	tu.Must(t, snap.Sync(next...))

	wantHolds(t, snap, next...)
	var changed string
	for _, change := range fork.Changes() {
		changed += change.Object().GetName() + " "
	}
	if want := "edited gone new "; changed != want {
		t.Errorf("changed %q, want %q", changed, want)
	}
}

// A simulated placement keeps the pod's resourceVersion.
func TestSyncUndoesEditsThatKeptTheVersion(t *testing.T) {
	pending, placed := tu.Pod("p", versioned), tu.Pod("p", versioned, tu.On("a"))
	for name, edit := range map[string]func(*snapshot.Snapshot) *snapshot.Snapshot{
		"directly": func(s *snapshot.Snapshot) *snapshot.Snapshot {
			tu.Must(t, s.Update(placed))
			return s
		},
		"before a clone": func(s *snapshot.Snapshot) *snapshot.Snapshot {
			tu.Must(t, s.Update(placed))
			return s.Clone()
		},
		"before a reverted Sync": func(s *snapshot.Snapshot) *snapshot.Snapshot {
			tu.Must(t, s.Update(placed))
			fork := s.Fork()
			tu.Must(t, s.Sync(placed))
			tu.Must(t, fork.Revert())
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			snap := edit(tu.Snapshot(t, pending))
			tu.Must(t, snap.Sync(pending))
			wantHolds(t, snap, pending)
		})
	}
}

func TestSyncGivesTheOrderOfAFreshLoad(t *testing.T) {
	objects := tu.Cluster{Nodes: 130, PodsPerNode: 10}.Objects()
	snap := tu.Snapshot(t, tu.Cluster{Seed: 1, Nodes: 70, PodsPerNode: 2, Zones: 2}.Objects()...)
	for _, object := range objects {
		object.(snapshot.Object).SetResourceVersion("")
	}
	tu.Must(t, snap.Sync(objects...))
	wantHolds(t, snap, objects...)
	got := snap.Nodes()
	for i, want := range tu.Snapshot(t, objects...).Nodes() {
		if got[i].Node() != want.Node() {
			t.Fatalf("node %d is %s, want %s", i, got[i].Node().Name, want.Node().Name)
		}
	}
}
