package snapshot

import (
	"fmt"
	"reflect"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-whatif/whatif/internal/store"
)

// Add adds objects. It fails with ErrExists if one is already there.
func (s *Snapshot) Add(objects ...runtime.Object) error {
	return s.write("add", objects, s.mustBeAbsent, s.put)
}

// Update replaces objects. It fails with ErrNotFound if one is not there.
func (s *Snapshot) Update(objects ...runtime.Object) error {
	return s.write("update", objects, s.mustExist, s.put)
}

// Put adds objects, or replaces those of the same name.
func (s *Snapshot) Put(objects ...runtime.Object) error {
	return s.write("put", objects, nil, s.put)
}

// Remove removes the objects of these names, and does what the cluster's
// controllers would do next. A pod releases its devices and volumes. A node
// takes its pods, slices, CSINode and volume attachments with it.
func (s *Snapshot) Remove(objects ...runtime.Object) error {
	return s.write("remove", objects, s.mustExist, func(id store.ID, _ Object) { s.remove(id) })
}

// Forget removes the objects of these names and nothing else, as when a watch
// reports that they are gone.
func (s *Snapshot) Forget(objects ...runtime.Object) error {
	return s.write("forget", objects, s.mustExist, func(id store.ID, _ Object) { s.set(id, nil) })
}

// write checks every object before it changes anything. The changes themselves
// cannot fail.
func (s *Snapshot) write(verb string, objects []runtime.Object, check func(store.ID) error, change func(store.ID, Object)) error {
	var seen map[store.ID]bool
	if len(objects) > 1 {
		seen = make(map[store.ID]bool, len(objects))
	}
	for _, object := range objects {
		id, err := identify(object)
		switch {
		case err != nil:
		case seen[id]:
			err = givenTwice(id)
		case check != nil:
			err = check(id)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", verb, err)
		}
		if seen != nil {
			seen[id] = true
		}
	}
	for _, object := range objects {
		change(store.IDOf(object.(Object)), object.(Object))
	}
	return nil
}

func identify(object runtime.Object) (store.ID, error) {
	kind := store.KindOf(object)
	if kind == nil {
		return store.ID{}, fmt.Errorf("%T: %w", object, ErrUnsupported)
	}
	if reflect.ValueOf(object).IsNil() {
		return store.ID{}, fmt.Errorf("%w: a nil %s", ErrInvalid, kind)
	}
	id := kind.ID(object.(Object).GetNamespace(), object.(Object).GetName())
	if id.Name == "" {
		return id, fmt.Errorf("%w: a %s with no name", ErrInvalid, kind)
	}
	return id, nil
}

func givenTwice(id store.ID) error { return fmt.Errorf("%s is given twice: %w", id, ErrExists) }

func (s *Snapshot) mustExist(id store.ID) error {
	if s.store.Lookup(id) == nil {
		return fmt.Errorf("%s: %w", id, ErrNotFound)
	}
	return nil
}

func (s *Snapshot) mustBeAbsent(id store.ID) error {
	if s.store.Lookup(id) != nil {
		return fmt.Errorf("%s: %w", id, ErrExists)
	}
	return nil
}

func (s *Snapshot) put(id store.ID, object Object) { s.set(id, WithUID(object)) }

// set stores an object, or deletes it if nil, and keeps the nodes in step.
func (s *Snapshot) set(id store.ID, after Object) {
	before := s.store.Set(id, after)
	if before == after {
		return
	}
	if pod, ok := before.(*v1.Pod); ok && takesRoom(pod) {
		s.nodes.RemovePod(pod)
	}
	switch after := after.(type) {
	case *v1.Pod:
		if takesRoom(after) {
			s.nodes.AddPod(after)
		}
	case *v1.Node:
		s.nodes.SetNode(after)
	case nil:
		if node, ok := before.(*v1.Node); ok {
			s.nodes.RemoveNode(node.Name)
		}
	}
}

// WithUID returns object as a snapshot stores it. The scheduler tells pods and
// claims apart by UID, so one without is copied and given one.
func WithUID[T Object](object T) T {
	if object.GetUID() != "" {
		return object
	}
	var copied Object
	switch object := Object(object).(type) {
	case *v1.Pod:
		copied = new(*object)
	case *resourcev1.ResourceClaim:
		copied = new(*object)
	default:
		return object.(T)
	}
	copied.SetUID(types.UID(copied.GetNamespace() + "/" + copied.GetName()))
	return copied.(T)
}
