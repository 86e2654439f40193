package store_test

import (
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/internal/store"
)

var (
	podKind = store.KindFor[*v1.Pod]()
	byNode  = store.NewIndex(func(pod *v1.Pod) []string { return store.KeyIf(pod.Spec.NodeName) })
)

func put(s *store.Store, name, node string) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: v1.PodSpec{NodeName: node}}
	s.Set(store.IDOf(pod), pod)
	return pod
}

func wantOn(t *testing.T, s *store.Store, node string, want ...*v1.Pod) {
	t.Helper()
	if got := byNode.Find(s, node); !slices.Equal(got, want) || byNode.Count(s, node) != len(want) {
		t.Errorf("node %s has %d pods in the index, want these %d", node, len(got), len(want))
	}
}

func TestIndexBuiltInsideAMarkSurvivesRollback(t *testing.T) {
	s := store.New()
	a := put(s, "a", "x")
	mark := s.Mark()
	moved, b := put(s, "a", "y"), put(s, "b", "y")
	wantOn(t, s, "y", moved, b)

	clone := s.Clone()
	s.Rollback(mark)
	wantOn(t, s, "x", a)
	wantOn(t, s, "y")
	wantOn(t, clone, "y", moved, b)
	if got := store.List[*v1.Pod](s); !slices.Equal(got, []*v1.Pod{a}) {
		t.Errorf("the store lists %d pods after the rollback, want the first", len(got))
	}
}

func TestVersionsNeverRepeat(t *testing.T) {
	s := store.New()
	seen := []uint64{s.Version(podKind)}
	for range 2 {
		mark := s.Mark()
		put(s, "a", "")
		seen = append(seen, s.Version(podKind))
		s.Rollback(mark)
		seen = append(seen, s.Version(podKind))
	}
	if slices.Sort(seen); len(slices.Compact(seen)) != 5 {
		t.Errorf("versions = %v, want five different ones", seen)
	}
}

func TestRollbackUndoesNewestFirstAndWhatUndoWrites(t *testing.T) {
	s := store.New()
	var order []int
	outer := s.Mark()
	s.OnRollback(func() { order = append(order, 1) })
	s.Mark()
	s.OnRollback(func() {
		order = append(order, 2)
		put(s, "late", "")
	})
	s.Keep()
	s.Rollback(outer)
	if !slices.Equal(order, []int{2, 1}) || s.Len(podKind) != 0 || s.Recording() {
		t.Errorf("undone in the order %v with %d pods left, want [2 1] and none", order, s.Len(podKind))
	}
}

func TestChangesAreNet(t *testing.T) {
	s := store.New()
	before := put(s, "a", "x")
	mark := s.Mark()
	put(s, "a", "y")
	s.Set(store.IDOf(put(s, "fleeting", "")), nil)
	after := put(s, "a", "z")
	if got, want := s.Changes(mark), []store.Change{{Old: before, New: after}}; !slices.Equal(got, want) {
		t.Errorf("Changes = %v, want %v", got, want)
	}
}

func TestWatcherHearsWritesAndUndosUntilStopped(t *testing.T) {
	s, heard := store.New(), 0
	stop := s.Watch(func(_, _ store.Object) { heard++ })
	mark := s.Mark()
	put(s, "a", "")
	s.Rollback(mark)
	stop()
	put(s, "b", "")
	if heard != 2 {
		t.Errorf("the watcher heard %d changes, want 2", heard)
	}
}
