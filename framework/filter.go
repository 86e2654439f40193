package framework

import (
	"context"

	v1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
)

// Filter returns the scheduler's status for the pod on a node: nil if it fits,
// and otherwise the rejection of the first plugin that objects.
func (c *Cycle) Filter(node string) (*fwk.Status, error) {
	slot, err := c.slotOf(node)
	switch {
	case err != nil:
		return nil, err
	case c.rejected != nil:
		return c.rejected, nil
	case c.only != nil && !c.only.Has(node):
		return c.excluded(), nil
	}
	return c.outcome(c.filter(slot))
}

// FilterAll is Filter, but goes on after a rejection to return all of them.
func (c *Cycle) FilterAll(node string) ([]*fwk.Status, error) {
	slot, err := c.slotOf(node)
	if err != nil {
		return nil, err
	}
	if c.rejected != nil {
		return []*fwk.Status{c.rejected}, nil
	}
	info := c.f.nodes.Infos()[slot]
	crowdedState, crowded, failure := c.addNominated(c.state, info)
	if failure != nil {
		return nil, failure.AsError()
	}
	var rejections []*fwk.Status
	for i := range c.filters {
		var status *fwk.Status
		if crowded != nil {
			status = c.runFilters(c.filters[i:i+1], crowdedState, crowded)
		}
		if status == nil {
			status = c.runFilters(c.filters[i:i+1], c.state, info)
		}
		if status, err = c.outcome(status); err != nil {
			return nil, err
		} else if status != nil {
			rejections = append(rejections, status)
		}
	}
	if len(rejections) == 0 && c.only != nil && !c.only.Has(node) {
		rejections = append(rejections, c.excluded())
	}
	return rejections, nil
}

// outcome also sees through a plugin that reports cancellation as a rejection.
func (c *Cycle) outcome(status *fwk.Status) (*fwk.Status, error) {
	if status == nil {
		return nil, nil
	}
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	return outcome(status)
}

// filter runs the filters for the node in a slot, with and without the pods
// that are nominated to it.
func (c *Cycle) filter(slot int) *fwk.Status {
	node := c.f.nodes.Infos()[slot]
	if status := c.filterWithNominated(c.state, node); status != nil {
		return status
	}
	status := c.filterLocally(slot)
	if status == nil {
		status = c.runFilters(c.filters[c.local:], c.state, node)
	}
	if status == nil {
		c.passed = node
	}
	return status
}

func (c *Cycle) runFilters(filters []*plugin, state fwk.CycleState, node fwk.NodeInfo) *fwk.Status {
	return c.statusOf(c.firstObjection(filters, state, node))
}

// An objection is what a filter said that was not a success. The zero value is none.
type objection struct {
	by     *plugin
	status *fwk.Status
}

func (c *Cycle) firstObjection(filters []*plugin, state fwk.CycleState, node fwk.NodeInfo) objection {
	for _, pl := range filters {
		if status := pl.filter(c.ctx, state, c.pod, node); !status.IsSuccess() {
			return objection{pl, status}
		}
	}
	return objection{}
}

func (c *Cycle) statusOf(o objection) *fwk.Status {
	switch {
	case o.by == nil:
		return nil
	case o.status.IsRejected():
		return c.f.statuses.rejection(o.by, o.status)
	}
	return o.by.verdict("Filter", o.status)
}

// filterWithNominated runs the filters as if the pods nominated to a node were
// on it. With none, it has nothing to object to.
func (c *Cycle) filterWithNominated(state fwk.CycleState, node fwk.NodeInfo) *fwk.Status {
	state, crowded, failure := c.addNominated(state, node)
	if crowded == nil {
		return failure
	}
	return c.runFilters(c.filters, state, crowded)
}

// addNominated returns copies of state and node with the nominated pods that
// the pod must make way for, or nil if there are none.
func (c *Cycle) addNominated(state fwk.CycleState, node fwk.NodeInfo) (_ fwk.CycleState, crowded fwk.NodeInfo, failure *fwk.Status) {
	if !c.nominees {
		return nil, nil, nil
	}
	for _, nominee := range (queue{c.f}).NominatedPodsForNode(node.Node().Name) {
		if other := nominee.GetPod(); other.UID == c.pod.UID || corev1helpers.PodPriority(other) < corev1helpers.PodPriority(c.pod) {
			continue
		}
		if crowded == nil {
			state, crowded = state.Clone(), node.Snapshot()
		}
		crowded.AddPodInfo(nominee)
		if failure := c.extend(fwk.PreFilterExtensions.AddPod, state, nominee, crowded); failure != nil {
			return nil, nil, failure
		}
	}
	return state, crowded, nil
}

type extension func(fwk.PreFilterExtensions, context.Context, fwk.CycleState, *v1.Pod, fwk.PodInfo, fwk.NodeInfo) *fwk.Status

// extend tells the plugins that another pod has come or gone.
func (c *Cycle) extend(call extension, state fwk.CycleState, other fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	for _, pl := range c.profile.preFilter {
		if pl.extensions == nil || pl.skippedIn(c) {
			continue
		}
		if status := call(pl.extensions, c.ctx, state, c.pod, other, node); !status.IsSuccess() {
			return pl.verdict("PreFilter extension", fwk.AsStatus(status.AsError()))
		}
	}
	return nil
}
