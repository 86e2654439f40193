package simulator

import (
	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/framework"
)

// PlaceOption changes how Schedule and Fit place pods.
type PlaceOption func(*placeOptions)

type placeOptions struct {
	search        framework.Search
	noPreemption  bool
	ignorePending bool
	noReasons     bool
	skipQueue     bool // no PreEnqueue
	progress      Progress
}

func newPlaceOptions(options []PlaceOption) (o placeOptions) {
	for _, option := range options {
		option(&o)
	}
	return o
}

// FirstFit takes the first node that fits, without scoring. As with scoring,
// each search starts where the last one ended.
func FirstFit() PlaceOption { return func(o *placeOptions) { o.search.FirstFit = true } }

// InOrder starts each search at the first node. With FirstFit it packs nodes.
func InOrder() PlaceOption { return func(o *placeOptions) { o.search.InOrder = true } }

// OnNodes considers only the nodes that accept approves.
func OnNodes(accept func(*v1.Node) bool) PlaceOption {
	return func(o *placeOptions) {
		o.search.Accept = func(node *framework.NodeInfo) bool { return accept(node.Node()) }
	}
}

// WithoutPreemption never evicts a pod to make room.
func WithoutPreemption() PlaceOption { return func(o *placeOptions) { o.noPreemption = true } }

// IgnorePending keeps the snapshot's pending pods out of Fit's queue.
func IgnorePending() PlaceOption { return func(o *placeOptions) { o.ignorePending = true } }

// WithoutReasons leaves each Rejection empty, which saves a visit to every node.
func WithoutReasons() PlaceOption { return func(o *placeOptions) { o.noReasons = true } }

// WithProgress reports how many pods Fit has tried.
func WithProgress(progress Progress) PlaceOption {
	return func(o *placeOptions) { o.progress = progress }
}

// Progress hears that done of total steps of a stage are done. It is called
// often, on the caller's goroutine. Total is zero if it is not known.
type Progress func(stage string, done, total int)

func (p Progress) report(stage string, done, total int) {
	if p != nil {
		p(stage, done, total)
	}
}
