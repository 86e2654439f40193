package framework

import (
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// ErrBound means that a pod of the same name is already on a node.
var ErrBound = errors.New("already on a node")

// Binding is the outcome of Bind.
type Binding struct {
	// Pod is the pod as the snapshot now holds it.
	Pod *v1.Pod
	// AwaitsDevices says that the real binding would wait for a device's binding
	// conditions, and may yet fail.
	AwaitsDevices bool
	// Rejected is why the pod was not bound after all, or nil.
	Rejected *fwk.Status
}

// Bind puts the pod on a node, with the volumes and devices that Reserve picks
// for it, and ends the cycle. It is all or nothing.
func (c *Cycle) Bind(node *NodeInfo) (Binding, error) {
	if err := c.check(); err != nil {
		return Binding{}, err
	}
	snap := c.f.snapshot
	if stored, ok := snapshot.Get[*v1.Pod](snap, c.pod.Namespace, c.pod.Name); ok && stored.Spec.NodeName != "" && !snapshot.Finished(stored) {
		return Binding{}, fmt.Errorf("%s: %w", store.IDOf(stored), ErrBound)
	}
	return c.BindWith(node, func(pod *v1.Pod) error { return snap.Put(pod) })
}

// BindWith is Bind for a caller that has its own way to put the pod on the
// node. An error from put undoes the binding.
func (c *Cycle) BindWith(node *NodeInfo, put func(*v1.Pod) error) (Binding, error) {
	name, snap := node.Node().Name, c.f.snapshot
	if err := c.check(); err != nil {
		return Binding{}, err
	}
	if c.passed != node {
		// Reserve acts on what Filter has worked out for the node.
		if status, err := c.Filter(name); status != nil || err != nil {
			return Binding{Rejected: status}, err
		}
	}

	fork := snap.Fork()
	defer fork.Revert()
	b := Binding{Pod: new(*c.pod)}
	b.Pod.Spec.NodeName, b.Pod.Status.NominatedNodeName = name, ""
	if status := c.reserve(&b); status != nil {
		status, err := outcome(status)
		return Binding{Rejected: status}, err
	}
	if err := put(b.Pod); err != nil {
		return Binding{}, err
	}
	return b, fork.Commit()
}

func (c *Cycle) reserve(b *Binding) *fwk.Status {
	for _, pl := range c.profile.reserve {
		if status := pl.reserve(c, b); !status.IsSuccess() {
			return pl.verdict("Reserve", status)
		}
	}
	for _, pl := range c.profile.permit {
		// The in-tree Permit plugins wait for other pods or for a kubelet. Waiting
		// takes no time here, so only a refusal counts.
		if !pl.foreign {
			continue
		}
		status, _ := pl.instance.(fwk.PermitPlugin).Permit(c.ctx, c.state, b.Pod, b.Pod.Spec.NodeName)
		if !status.IsSuccess() && !status.IsWait() {
			return pl.verdict("Permit", status)
		}
	}
	return nil
}
