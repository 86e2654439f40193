package informer

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/client-go/tools/cache"

	"github.com/kube-whatif/whatif/internal/store"
)

type informer struct {
	synced
	indexer  *indexer
	handlers []*registration
}

type registration struct {
	synced
	handler cache.ResourceEventHandler
}

func (i *informer) changed(before, after store.Object) {
	i.indexer.changed(before, after)
	for _, r := range i.handlers {
		switch {
		case before == nil:
			r.handler.OnAdd(after, false)
		case after == nil:
			r.handler.OnDelete(before)
		default:
			r.handler.OnUpdate(before, after)
		}
	}
}

func (i *informer) AddEventHandler(handler cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error) {
	r := &registration{handler: handler}
	if hub := i.indexer.hub; !hub.Quiet {
		hub.follow()
		i.handlers = append(i.handlers, r)
		for _, object := range hub.store.Sorted(i.indexer.kind) {
			handler.OnAdd(object, true)
		}
	}
	return r, nil
}

func (i *informer) AddEventHandlerWithResyncPeriod(handler cache.ResourceEventHandler, _ time.Duration) (cache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandler(handler)
}

func (i *informer) AddEventHandlerWithOptions(handler cache.ResourceEventHandler, _ cache.HandlerOptions) (cache.ResourceEventHandlerRegistration, error) {
	return i.AddEventHandler(handler)
}

func (i *informer) RemoveEventHandler(handle cache.ResourceEventHandlerRegistration) error {
	i.handlers = slices.DeleteFunc(i.handlers, func(r *registration) bool { return r == handle })
	return nil
}

func (i *informer) AddIndexers(indexers cache.Indexers) error { return i.indexer.AddIndexers(indexers) }
func (i *informer) GetIndexer() cache.Indexer                 { return i.indexer }
func (i *informer) GetStore() cache.Store                     { return i.indexer }
func (i *informer) GetController() cache.Controller           { return i }

// There is no watch to run, to stop or to fail.

func (*informer) Run(stop <-chan struct{})                           { <-stop }
func (*informer) RunWithContext(ctx context.Context)                 { <-ctx.Done() }
func (*informer) IsStopped() bool                                    { return false }
func (*informer) LastSyncResourceVersion() string                    { return "" }
func (*informer) SetWatchErrorHandler(cache.WatchErrorHandler) error { return nil }

func (*informer) SetWatchErrorHandlerWithContext(cache.WatchErrorHandlerWithContext) error {
	return nil
}

func (*informer) SetTransform(cache.TransformFunc) error {
	return errors.New("the objects of a snapshot cannot be transformed")
}

// synced is in step with the store from the start.
type synced struct{}

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

func (synced) HasSynced() bool                       { return true }
func (s synced) HasSyncedChecker() cache.DoneChecker { return s }
func (synced) Name() string                          { return "snapshot" }
func (synced) Done() <-chan struct{}                 { return closed }
