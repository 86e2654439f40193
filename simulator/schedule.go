package simulator

import (
	"context"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/snapshot"
)

type (
	// Rejection is why a pod does not fit: the scheduler's message, and its
	// reasons as data.
	Rejection = framework.Rejection
	// Reason is one plugin's objection, and the number of nodes it rules out.
	Reason = framework.Reason
)

// Placement is where a pod goes, or why it goes nowhere.
type Placement struct {
	// Pod is the pod that was asked about.
	Pod *v1.Pod
	// Node is empty if the pod does not fit, and Rejection then says why.
	Node      string
	Rejection *Rejection
	// Victims are the pods that were preempted for it.
	Victims []*v1.Pod
	// AwaitsDevices says that the real binding would wait for a device's binding
	// conditions, and may yet fail.
	AwaitsDevices bool
}

// Fits reports whether the pod has a node.
func (p Placement) Fits() bool { return p.Node != "" }

func rejected(pod *v1.Pod, status *fwk.Status, nodes int) Placement {
	return Placement{Pod: pod, Rejection: framework.RejectionFrom(status, nodes)}
}

// Check reports whether a pod fits on a node as it stands. It places nothing.
func (s *Simulator) Check(ctx context.Context, pod *v1.Pod, node string) (Placement, error) {
	cycle, err := s.framework.Begin(ctx, pod)
	if err != nil {
		return Placement{}, err
	}
	status, err := cycle.Filter(node)
	if err != nil {
		return Placement{}, err
	}
	if gate, err := s.framework.PreEnqueue(ctx, cycle.Pod()); err != nil {
		return Placement{}, err
	} else if gate != nil && snapshot.PodGroupOf(pod) == "" {
		status = gate
	}
	if status != nil {
		return rejected(pod, status, 1), nil
	}
	return Placement{Pod: pod, Node: node}, nil
}

// Schedule places one pod as the scheduler would: on the node that scores best
// or, failing that, by preempting pods of lower priority. The pod, its volumes
// and its devices are written to the snapshot, and its victims removed.
func (s *Simulator) Schedule(ctx context.Context, pod *v1.Pod, options ...PlaceOption) (Placement, error) {
	if snapshot.PodGroupOf(pod) != "" {
		result, err := s.Fit(ctx, []*v1.Pod{pod}, append([]PlaceOption{IgnorePending()}, options...)...)
		if err != nil {
			return Placement{}, err
		}
		return result.Pods[0], nil
	}
	o := newPlaceOptions(options)
	fork := s.snapshot.Fork() // a search that ends in an error must not move the next one's start
	defer fork.Revert()
	placement, err := s.schedule(ctx, pod, &o, !o.noReasons)
	if err != nil {
		return Placement{}, err
	}
	return placement, fork.Commit()
}

// schedule is one visit of a pod to the scheduler.
func (s *Simulator) schedule(ctx context.Context, pod *v1.Pod, o *placeOptions, diagnose bool) (Placement, error) {
	if pod.Spec.NodeName != "" {
		return s.admit(ctx, pod)
	}
	if !o.skipQueue {
		if gate, err := s.framework.PreEnqueue(ctx, snapshot.WithUID(pod)); err != nil {
			return Placement{}, err
		} else if gate != nil {
			return rejected(pod, gate, s.nodes.Len()), nil
		}
	}
	cycle, placement, err := s.try(ctx, pod, o.search)
	if err != nil || placement.Fits() || placement.Rejection != nil {
		return placement, err
	}

	var preemption *framework.Preemption
	if !o.noPreemption && (diagnose || pod.Status.NominatedNodeName != "" || cycle.MayPreempt()) {
		if preemption, err = cycle.Preempt(o.search); err != nil {
			return Placement{}, err
		}
	}
	placement.Rejection = &Rejection{}
	if diagnose {
		if placement.Rejection, err = cycle.Diagnose(o.search); err != nil {
			return Placement{}, err
		}
	}
	if second, err := s.tryAgain(ctx, cycle, pod, o, preemption); second.Fits() || err != nil {
		return second, err
	}
	if cycle.Hopeless() && pod.Status.NominatedNodeName != "" {
		s.framework.Nominate(pod, "")
	}
	return placement, nil
}

// try places a pod if a search finds it a node. If not, it returns the cycle to
// ask why.
func (s *Simulator) try(ctx context.Context, pod *v1.Pod, search framework.Search) (*framework.Cycle, Placement, error) {
	cycle, node, err := s.find(ctx, pod, search)
	if node == nil {
		return cycle, Placement{Pod: pod}, err
	}
	placement, err := bind(cycle, pod, node)
	return cycle, placement, err
}

// find starts a pod's cycle and searches. The node is nil if there is none, or an error.
func (s *Simulator) find(ctx context.Context, pod *v1.Pod, search framework.Search) (*framework.Cycle, *framework.NodeInfo, error) {
	cycle, err := s.framework.Begin(ctx, pod)
	if err != nil {
		return nil, nil, err
	}
	node, err := cycle.Find(search)
	return cycle, node, err
}

func bind(cycle *framework.Cycle, pod *v1.Pod, node *framework.NodeInfo) (Placement, error) {
	binding, err := cycle.Bind(node)
	switch {
	case err != nil:
		return Placement{}, err
	case binding.Rejected != nil:
		return rejected(pod, binding.Rejected, 1), nil
	}
	return Placement{Pod: pod, Node: node.Node().Name, AwaitsDevices: binding.AwaitsDevices}, nil
}

// tryAgain is the pod's next visit, after the scheduler has evicted its victims
// or freed its claims. Unless that places it, nothing changes.
func (s *Simulator) tryAgain(ctx context.Context, first *framework.Cycle, pod *v1.Pod, o *placeOptions, preemption *framework.Preemption) (placement Placement, err error) {
	fork := s.snapshot.Fork()
	defer fork.Revert()
	if preemption != nil {
		if err := s.framework.Evict(pod, preemption); err != nil {
			return Placement{}, err
		}
		nominee := *pod
		nominee.Status.NominatedNodeName = preemption.Node
		_, placement, err = s.try(ctx, &nominee, o.search)
		placement.Pod, placement.Victims = pod, preemption.Victims
	} else {
		if released, err := first.ReleaseClaims(); !released || err != nil {
			return Placement{}, err
		}
		// With its claims free, it may preempt where they kept it from going.
		placement, err = s.schedule(ctx, pod, o, false)
	}
	if err != nil || !placement.Fits() {
		return Placement{}, err
	}
	return placement, fork.Commit()
}

// admit places a pod that names its own node, if the kubelet would take it.
func (s *Simulator) admit(ctx context.Context, pod *v1.Pod) (Placement, error) {
	node := s.snapshot.Node(pod.Spec.NodeName)
	if node == nil {
		return rejected(pod, fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "there is no node "+pod.Spec.NodeName), 0), nil
	}
	cycle, err := s.framework.BeginBound(ctx, pod)
	if err != nil {
		return Placement{}, err
	}
	return bind(cycle, pod, node)
}
