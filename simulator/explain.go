package simulator

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/snapshot"
)

// Explanation is what every node says to one pod.
type Explanation struct {
	// Pod is the pod that was asked about.
	Pod *v1.Pod
	// Rejection is nil if the pod fits. A pod that is held, by a scheduling gate
	// or by its PodGroup, has one even though some nodes would take it.
	Rejection *Rejection
	// Preemption, if not nil, would make room for a pod that does not fit.
	Preemption *framework.Preemption
	// Nodes has those that fit, the best first, and then the others, the nearest
	// miss first: fewest objections, fewest that no eviction could lift, and
	// smallest shortage.
	Nodes []Verdict
}

// Fits reports whether the pod can be placed without preemption.
func (e *Explanation) Fits() bool { return e.Rejection == nil }

// Verdict is what the plugins say of one node.
type Verdict struct {
	Node string
	// Objections has those of every plugin, in the scheduler's order.
	Objections []Objection
	// Scores are weighted, and Total is their sum. Only a node that fits has any.
	Scores []fwk.PluginScore
	Total  int64
}

// Fits reports whether no plugin objects.
func (v Verdict) Fits() bool { return len(v.Objections) == 0 }

// Objection is one reason that a plugin gives against a node.
type Objection struct {
	Plugin, Message string
	// Unresolvable is the plugin's word that no eviction would help.
	Unresolvable bool
	// Details name what is in the way, such as a taint, a pod or a
	// DeviceTaintRule. They annotate the plugin's verdict and never decide it.
	Details []string
	// Shortage is set if the node has too little of a resource.
	Shortage *Shortage
}

// Explain asks every plugin about every node, where the scheduler stops at the
// first objection and at enough nodes. It places nothing. A pod that is already
// on a node is explained as if it were pending, with the volumes and devices
// that it has.
func (s *Simulator) Explain(ctx context.Context, pod *v1.Pod) (*Explanation, error) {
	if pod == nil || pod.Name == "" {
		return nil, fmt.Errorf("%w: a pod with no name", snapshot.ErrInvalid)
	}
	fork := s.snapshot.Fork()
	defer fork.Revert()
	e, begin := &Explanation{Pod: pod}, s.framework.Begin
	if stored, ok := snapshot.Get[*v1.Pod](s.snapshot, pod.Namespace, pod.Name); ok && stored.Spec.NodeName != "" {
		pod = new(*pod)
		pod.Spec.NodeName = ""
		if err := s.snapshot.Update(pod); err != nil {
			return nil, err
		}
	} else if pod.Spec.NodeName != "" {
		begin = s.framework.BeginBound
	}

	held, err := s.held(ctx, pod)
	if err != nil {
		return nil, err
	}
	cycle, err := begin(ctx, pod)
	if err != nil {
		return nil, err
	}
	if e.Nodes, err = s.verdicts(ctx, cycle); err != nil {
		return nil, err
	}
	if e.Rejection = held; held != nil || slices.ContainsFunc(e.Nodes, Verdict.Fits) {
		return e, nil
	}
	if pod.Spec.NodeName == "" {
		if e.Preemption, err = cycle.Preempt(framework.Search{}); err != nil {
			return nil, err
		}
	}
	if e.Rejection, err = cycle.Diagnose(framework.Search{}); err != nil {
		return nil, err
	}
	return e, nil
}

// held returns what keeps a pod back whatever any one node says, or nil.
func (s *Simulator) held(ctx context.Context, pod *v1.Pod) (*Rejection, error) {
	if pod.Spec.NodeName != "" {
		return nil, nil //nolint:nilnil // it never meets the scheduler
	}
	if snapshot.PodGroupOf(pod) != "" {
		fork := s.snapshot.Fork()
		defer fork.Revert()
		result, err := s.Fit(ctx, []*v1.Pod{pod}, WithoutPreemption())
		if err != nil {
			return nil, err
		}
		return result.Pods[0].Rejection, nil
	}
	gate, err := s.framework.PreEnqueue(ctx, snapshot.WithUID(pod))
	if gate == nil {
		return nil, err
	}
	return framework.RejectionFrom(gate, s.nodes.Len()), err
}

func (s *Simulator) verdicts(ctx context.Context, cycle *framework.Cycle) ([]Verdict, error) {
	var feasible []string
	var verdicts []Verdict
	annotator := newAnnotator(s.snapshot, cycle.Pod())
	for _, node := range s.snapshot.Nodes() {
		name := node.Node().Name
		statuses, err := cycle.FilterAll(name)
		if err != nil {
			return nil, err
		}
		if len(statuses) == 0 {
			feasible = append(feasible, name)
			continue
		}
		verdict := Verdict{Node: name}
		for _, status := range statuses {
			verdict.Objections = append(verdict.Objections, annotator.objections(ctx, node, status)...)
		}
		verdicts = append(verdicts, verdict)
	}
	scores, err := cycle.Score(feasible)
	if err != nil {
		return nil, err
	}
	for _, node := range scores {
		verdicts = append(verdicts, Verdict{Node: node.Name, Scores: node.Scores, Total: node.TotalScore})
	}
	slices.SortFunc(verdicts, func(a, b Verdict) int {
		aFirm, aShort := a.distance()
		bFirm, bShort := b.distance()
		return cmp.Or(len(a.Objections)-len(b.Objections), aFirm-bFirm, cmp.Compare(aShort, bShort),
			cmp.Compare(b.Total, a.Total), cmp.Compare(a.Node, b.Node))
	})
	return verdicts, ctx.Err()
}

// distance counts the unresolvable objections, and sums the share of each
// request that is missing.
func (v Verdict) distance() (unresolvable int, missing float64) {
	for _, objection := range v.Objections {
		if objection.Unresolvable {
			unresolvable++
		}
		if short := objection.Shortage; short != nil {
			missing += float64(short.Missing()) / float64(max(short.Requested, 1))
		}
	}
	return unresolvable, missing
}
