package informer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/kube-whatif/whatif/internal/store"
)

var errReadOnly = errors.New("write to the snapshot, not to its informers")

// indexer reads one kind. Its lists are sorted, because plugins break ties by
// position.
type indexer struct {
	hub     *Hub
	kind    *store.Kind
	indexes map[string]*index
}

type index struct {
	values  cache.IndexFunc
	objects map[string]sets.Set[store.Object] // nil until first used
}

func (x *index) update(object store.Object, add bool) {
	if object == nil || x.objects == nil {
		return
	}
	values, _ := x.values(object) // an object that it cannot read has no entry
	for _, value := range values {
		switch set := x.objects[value]; {
		case add && set == nil:
			x.objects[value] = sets.New(object)
		case add:
			set.Insert(object)
		case set.Delete(object).Len() == 0:
			delete(x.objects, value)
		}
	}
}

func (i *indexer) changed(before, after store.Object) {
	for _, x := range i.indexes {
		x.update(before, false)
		x.update(after, true)
	}
}

func (i *indexer) built(name string) (*index, error) {
	x := i.indexes[name]
	if x == nil {
		return nil, fmt.Errorf("%s has no index %q", i.kind, name)
	}
	if x.objects == nil {
		i.hub.follow()
		x.objects = map[string]sets.Set[store.Object]{}
		for _, object := range i.hub.store.All(i.kind) {
			x.update(object, true)
		}
	}
	return x, nil
}

func (i *indexer) narrowed(value string) ([]store.Object, bool) {
	if narrow := i.hub.narrow[i.kind]; narrow != nil {
		return narrow(value)
	}
	return nil, false
}

func (i *indexer) find(name string, values ...string) ([]store.Object, error) {
	if len(values) == 1 {
		if objects, ok := i.narrowed(values[0]); ok {
			return objects, nil
		}
		if name == cache.NamespaceIndex {
			return i.hub.store.InNamespace(i.kind, values[0]), nil
		}
	}
	x, err := i.built(name)
	if err != nil {
		return nil, err
	}
	var objects []store.Object
	for _, value := range values {
		objects = slices.AppendSeq(objects, maps.Keys(x.objects[value]))
	}
	slices.SortFunc(objects, store.Compare)
	return slices.Compact(objects), nil
}

func (i *indexer) List() []any {
	if objects, ok := i.narrowed(""); ok {
		return untyped(objects)
	}
	return untyped(i.hub.store.Sorted(i.kind))
}

func (i *indexer) ListKeys() []string { return keys(i.hub.store.Sorted(i.kind)) }

func (i *indexer) Get(object any) (item any, exists bool, err error) {
	key, err := cache.DeletionHandlingMetaNamespaceKeyFunc(object)
	if err != nil {
		return nil, false, err
	}
	return i.GetByKey(key)
}

func (i *indexer) GetByKey(key string) (item any, exists bool, err error) {
	namespace, name, found := strings.Cut(key, "/")
	if !found {
		namespace, name = "", key
	}
	object := i.hub.store.Lookup(i.kind.ID(namespace, name))
	return object, object != nil, nil
}

func (i *indexer) Index(name string, like any) ([]any, error) {
	values, err := i.valuesOf(name, like)
	if err != nil {
		return nil, err
	}
	objects, err := i.find(name, values...)
	return untyped(objects), err
}

func (i *indexer) valuesOf(name string, object any) ([]string, error) {
	if name == cache.NamespaceIndex {
		return cache.MetaNamespaceIndexFunc(object)
	}
	x, err := i.built(name)
	if err != nil {
		return nil, err
	}
	return x.values(object)
}

func (i *indexer) ByIndex(name, value string) ([]any, error) {
	objects, err := i.find(name, value)
	return untyped(objects), err
}

func (i *indexer) IndexKeys(name, value string) ([]string, error) {
	objects, err := i.find(name, value)
	return keys(objects), err
}

func (i *indexer) ListIndexFuncValues(name string) []string {
	values := sets.New[string]()
	for _, object := range i.hub.store.All(i.kind) {
		of, _ := i.valuesOf(name, object)
		values.Insert(of...)
	}
	return sets.List(values)
}

func (i *indexer) GetIndexers() cache.Indexers {
	indexers := cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc}
	for name, x := range i.indexes {
		indexers[name] = x.values
	}
	return indexers
}

// AddIndexers accepts a name twice, because each profile adds the same ones.
func (i *indexer) AddIndexers(indexers cache.Indexers) error {
	for name, values := range indexers {
		i.indexes[name] = &index{values: values}
	}
	return nil
}

func (*indexer) Add(any) error                        { return errReadOnly }
func (*indexer) Update(any) error                     { return errReadOnly }
func (*indexer) Delete(any) error                     { return errReadOnly }
func (*indexer) Replace([]any, string) error          { return errReadOnly }
func (*indexer) Resync() error                        { return nil }
func (*indexer) Bookmark(string)                      {}
func (*indexer) LastStoreSyncResourceVersion() string { return "" }

func untyped(objects []store.Object) []any {
	items := make([]any, len(objects))
	for i, object := range objects {
		items[i] = object
	}
	return items
}

func keys(objects []store.Object) []string {
	keys := make([]string, len(objects))
	for i, object := range objects {
		keys[i] = store.IDOf(object).Key.String()
	}
	return keys
}
