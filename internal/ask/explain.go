package ask

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

// Explain explains the pod that is named, as "web-0", "shop/web-0" or
// "pod/web-0". With no name it explains one of the workloads' pods: the first
// that finds no node, so that the verdict is that of the whole, or else the first.
func (s *Session) Explain(ctx context.Context, name string) (*report.Explanation, error) {
	demand := &workload.Result{}
	if s.files != nil {
		var err error
		if demand, err = s.apply(ctx, s.files.Objects); err != nil {
			return nil, err
		}
	}
	wanted := func(pod *v1.Pod) bool { return name == "" || s.isCalled(pod, name) }
	refusals := convert(demand.Refused, refused)
	if slices.ContainsFunc(demand.Pods, wanted) || slices.ContainsFunc(refusals, about(wanted)) {
		return s.explainNew(ctx, demand.Pods, refusals, wanted)
	}
	pod, err := s.existing(name)
	if err != nil {
		return nil, err
	}
	answer, err := explain(ctx, s.sim, pod)
	if err != nil {
		return nil, err
	}
	answer.Node = pod.Spec.NodeName
	return answer, nil
}

func about(wanted func(*v1.Pod) bool) func(simulator.Placement) bool {
	return func(p simulator.Placement) bool { return wanted(p.Pod) }
}

// explainNew explains one of the pods that the workloads bring. At least one must be wanted.
func (s *Session) explainNew(ctx context.Context, pods []*v1.Pod, refusals []simulator.Placement, wanted func(*v1.Pod) bool) (*report.Explanation, error) {
	settled, err := s.sim.Clone()
	if err != nil {
		return nil, err
	}
	defer func() { _ = settled.Close() }()
	result, err := settled.Fit(ctx, pods, simulator.WithoutPreemption(), simulator.WithProgress(s.in.Progress))
	if err != nil {
		return nil, err
	}
	candidates := slices.Concat(result.Unplaced(), refusals, result.Pods)
	chosen := candidates[slices.IndexFunc(candidates, about(wanted))]

	var answer *report.Explanation
	switch {
	case slices.ContainsFunc(refusals, func(p simulator.Placement) bool { return p.Pod == chosen.Pod }): // no node is asked
		answer = &report.Explanation{Namespace: chosen.Pod.Namespace, Name: chosen.Pod.Name, Victims: []report.Pod{}, Nodes: []report.Verdict{}}
	case chosen.Fits():
		// Before any is placed, no volume or device ties the pod to a node.
		if answer, err = explain(ctx, s.sim, chosen.Pod); err == nil && !answer.Fits {
			answer, err = explain(ctx, settled, chosen.Pod) // it needs one of the others to be there
		}
	default:
		answer, err = explain(ctx, settled, chosen.Pod)
	}
	if err != nil {
		return nil, err
	}
	if !chosen.Fits() { // also where its gang is the cause
		answer.Fits, answer.Message = false, chosen.Rejection.Message
	}
	answer.Among = len(pods) + len(refusals)
	return answer, nil
}

func (s *Session) isCalled(pod *v1.Pod, name string) bool {
	return name == pod.Namespace+"/"+pod.Name || pod.Namespace == s.in.Namespace && strings.TrimPrefix(name, "pod/") == pod.Name
}

// existing finds a pod of the cluster by name or, with no name, one that belongs
// to the workloads. A pending one comes first.
func (s *Session) existing(name string) (*v1.Pod, error) {
	wanted := func(pod *v1.Pod) bool { return s.isCalled(pod, name) }
	if name == "" {
		refs := sets.New(convert(s.files.Objects, refOf)...)
		wanted = func(pod *v1.Pod) bool {
			return !snapshot.Finished(pod) && refs.Has(workload.Owner(s.snap, pod))
		}
	}
	pods := slices.Concat(s.snap.Pending(), snapshot.List[*v1.Pod](s.snap))
	switch i := slices.IndexFunc(pods, wanted); {
	case i >= 0 && snapshot.Finished(pods[i]):
		return nil, fmt.Errorf("pod %s has finished, and will not be scheduled again", name)
	case i >= 0:
		return pods[i], nil
	case name == "":
		return nil, errors.New("the workloads have no pod to explain")
	}
	bare := name[strings.LastIndex(name, "/")+1:]
	if i := slices.IndexFunc(pods, func(pod *v1.Pod) bool { return pod.Name == bare }); i >= 0 {
		return nil, fmt.Errorf("there is no pod %q; did you mean %s/%s?", name, pods[i].Namespace, bare)
	}
	return nil, fmt.Errorf("there is no pod %q in any namespace", bare)
}

func explain(ctx context.Context, sim *simulator.Simulator, pod *v1.Pod) (*report.Explanation, error) {
	e, err := sim.Explain(ctx, pod)
	if err != nil {
		return nil, err
	}
	answer := &report.Explanation{Namespace: pod.Namespace, Name: pod.Name, Fits: e.Fits(), Victims: []report.Pod{}, Nodes: convert(e.Nodes, verdict)}
	answer.Message, _ = reasons(e.Rejection)
	if e.Preemption != nil {
		answer.Victims = evicted(sim.Snapshot(), e.Preemption.Victims)
	}
	return answer, nil
}

func verdict(v simulator.Verdict) report.Verdict {
	if v.Fits() {
		return report.Verdict{Name: v.Node, Total: &v.Total, Scores: convert(v.Scores, func(s fwk.PluginScore) report.Score {
			return report.Score{Plugin: s.Name, Score: s.Score}
		})}
	}
	return report.Verdict{Name: v.Node, Reasons: convert(v.Objections, func(o simulator.Objection) report.Reason {
		return report.Reason{Plugin: o.Plugin, Message: o.Message, Details: o.Details}
	})}
}
