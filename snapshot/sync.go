package snapshot

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/cow"
	"github.com/kube-whatif/whatif/internal/store"
)

// Sync makes the snapshot equal to New(objects...), and touches only what
// differs. An object is unchanged if it is the same pointer, has the same UID
// and resourceVersion, or else has equal content.
func (s *Snapshot) Sync(objects ...runtime.Object) (err error) {
	if s.empty() && !s.store.Recording() {
		err = s.load(objects)
	} else {
		err = s.reconcile(objects)
	}
	if err != nil {
		return fmt.Errorf("load: %w", err)
	}
	s.nodes.Sort()
	if !s.store.Recording() {
		s.edited = cow.Map[store.ID, struct{}]{}
	}
	return nil
}

func (s *Snapshot) empty() bool {
	return !slices.ContainsFunc(store.Kinds, func(kind *store.Kind) bool { return s.store.Len(kind) > 0 })
}

// load fills an empty snapshot, building each node once.
func (s *Snapshot) load(objects []runtime.Object) error {
	s.loading = true
	defer func() { s.loading = false }()
	var nodes []*v1.Node
	pods := make([]*v1.Pod, 0, len(objects))
	s.store.Grow(store.KindFor[*v1.Pod](), len(objects))
	for _, given := range objects {
		id, err := identify(given)
		if err != nil {
			return s.abandon(err)
		}
		object := WithUID(given.(Object))
		if s.store.Set(id, object) != nil {
			return s.abandon(givenTwice(id))
		}
		switch object := object.(type) {
		case *v1.Node:
			nodes = append(nodes, object)
		case *v1.Pod:
			if takesRoom(object) {
				pods = append(pods, object)
			}
		}
	}
	s.nodes.Load(nodes, pods)
	return nil
}

// abandon empties the store after a load has failed.
func (s *Snapshot) abandon(err error) error {
	for _, kind := range store.Kinds {
		for _, object := range s.store.Sorted(kind) {
			s.store.Set(store.IDOf(object), nil)
		}
	}
	return err
}

// differences returns the objects that the store lacks, and the stored objects
// that are not among objects. It goes by pointer, and so reads none of the many
// that are on both sides.
func (s *Snapshot) differences(objects []runtime.Object) (fresh []runtime.Object, stale map[store.ID]Object) {
	positions := make(map[runtime.Object]int, len(objects))
	for i, object := range objects {
		if Holds(object) {
			positions[object] = i
		}
	}
	stored := make([]bool, len(objects))
	stale = map[store.ID]Object{}
	for _, kind := range store.Kinds {
		for key, object := range s.store.All(kind) {
			if i, given := positions[object]; given {
				stored[i] = true
			} else {
				stale[store.ID{Kind: kind, Key: key}] = object
			}
		}
	}
	for i, object := range objects {
		if !stored[i] {
			fresh = append(fresh, object)
		}
	}
	return fresh, stale
}

func (s *Snapshot) reconcile(objects []runtime.Object) error {
	fresh, stale := s.differences(objects)
	writes := map[store.ID]Object{}
	for _, given := range fresh {
		id, err := identify(given)
		if err != nil {
			return err
		}
		stored := stale[id]
		if stored == nil && (writes[id] != nil || s.store.Lookup(id) != nil) {
			return givenTwice(id)
		}
		delete(stale, id)
		if object := WithUID(given.(Object)); !s.unchanged(id, stored, object) {
			writes[id] = object
		}
	}
	for id := range stale {
		writes[id] = nil
	}

	ids := make([]store.ID, 0, len(writes))
	for id := range writes {
		ids = append(ids, id)
	}
	slices.SortFunc(ids, func(a, b store.ID) int {
		return cmp.Or(a.Kind.Compare(b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for _, id := range ids {
		s.set(id, writes[id])
	}
	return nil
}

// unchanged reports whether a stored object can stand for a given one. An edited
// object, such as a pod that a simulation has placed, keeps the resourceVersion
// of its original, so only its content can tell.
func (s *Snapshot) unchanged(id store.ID, stored, given Object) bool {
	if stored == nil || stored.GetResourceVersion() != given.GetResourceVersion() {
		return false
	}
	if _, edited := s.edited.Get(id); !edited && given.GetResourceVersion() != "" && given.GetUID() == stored.GetUID() {
		return true
	}
	return same(stored, given)
}

func same(a, b Object) bool {
	return a == b || a != nil && b != nil && equality.Semantic.DeepEqual(a, b)
}

// noteEdit remembers which objects with a resourceVersion were written since
// the last Sync. An undo counts as a write, which costs one comparison more.
func (s *Snapshot) noteEdit(before, after Object) {
	switch {
	case after == nil && before.GetResourceVersion() != "":
		s.edited.Delete(store.IDOf(before))
	case after != nil && after.GetResourceVersion() != "" && !s.loading:
		s.edited.Set(store.IDOf(after), struct{}{})
	}
}
