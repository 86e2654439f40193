package framework

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
)

// A shape is all the pods that the local plugins cannot tell apart, and what
// those plugins have said about them.
type shape struct {
	preFilter, preScore []recording // by plugin index
	verdicts            verdicts
	sizeless            *verdicts          // shared by the shapes that differ only in their requests
	answers             map[uint64]*answer // by account
	evictions           evictions
}

// maxPages bounds the verdicts of all shapes to about 35 MB.
const maxPages = 16 << 10

type shapes struct {
	cache    memo.Cache[shape]
	sizeless memo.Cache[verdicts]
	pages    int
}

func (s *shapes) of(f *Framework, pod *v1.Pod, plugins int) *shape {
	if resourcehelper.IsPodResizeDeferred(pod) {
		return nil // the plugins look such a pod up on its node
	}
	// Device classes decide which resources the plugins count.
	s.cache.Follow(f.store.Version(deviceClassKind))
	s.sizeless.Follow(f.store.Version(deviceClassKind))
	if s.pages > maxPages {
		*s = shapes{}
	}
	spec := f.trimmer.forLocal(pod)
	f.key.Reset()
	nodes.WriteRequests(&f.key, pod)
	f.key.Message(spec)
	found, known := s.cache.Get(&f.key)
	if known {
		found.verdicts.enabled = true // a shape seen once is not worth the memory
		return found
	}
	recordings, fresh := make([]recording, 2*plugins), verdicts{table: f.nodes, allocated: &s.pages, filters: -1}
	*found = shape{preFilter: recordings[:plugins], preScore: recordings[plugins:], verdicts: fresh, answers: map[uint64]*answer{}}
	f.key.Reset()
	f.key.Message(spec)
	if found.sizeless, known = s.sizeless.Get(&f.key); !known {
		*found.sizeless = fresh
	}
	found.sizeless.enabled = known
	return found
}

// A recording is what one PreFilter or PreScore call returned and wrote.
type recording struct {
	done    bool
	result  *fwk.PreFilterResult
	status  *fwk.Status
	entries []entry
}

// do replays the recording into the cycle, after making it if need be.
func (r *recording) do(c *Cycle, call func(*Cycle) (*fwk.PreFilterResult, *fwk.Status)) (*fwk.PreFilterResult, *fwk.Status) {
	if r.done {
		c.state.replay(r.entries)
		return r.result, r.status
	}
	before := len(c.state.entries)
	r.result, r.status = call(c)
	r.done, r.entries = r.status.Code() != fwk.Error, slices.Clone(c.state.entries[before:])
	return r.result, r.status
}
