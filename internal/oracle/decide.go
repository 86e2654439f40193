package oracle

import (
	"errors"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"
)

// Decision is the outcome of one scheduling cycle.
type Decision struct {
	// Node is where the pod goes, at once or when Victims have gone.
	Node    string
	Victims []*v1.Pod
	// Message is what the scheduler records on a pod that has no Node.
	Message string
	// Released says that the scheduler freed a claim, to try the pod again.
	Released bool
}

// Decide runs the scheduler's algorithm and, if need be, its preemption. It
// evicts and binds nothing.
func (s *Scheduler) Decide(pod *v1.Pod) (Decision, error) {
	state, queued := framework.NewCycleState(), &framework.QueuedPodInfo{}
	queued.PodInfo = &framework.PodInfo{Pod: pod}
	result, err := s.real.SchedulePod(s.ctx, s.Framework, state, queued)
	if errors.Is(err, scheduler.ErrNoNodesAvailable) {
		return Decision{Message: err.Error()}, nil
	}
	unfit, ok := errors.AsType[*framework.FitError](err)
	if !ok {
		return Decision{Node: result.SuggestedHost}, err
	}
	// PostFilter would evict, so it runs only when it will find no victims.
	if decision, err := s.preempt(state, pod, unfit.Diagnosis.NodeToStatus); decision.Node != "" || err != nil {
		return decision, err
	}
	// It reads the pod again from its informer.
	if err := s.feed.factory.Core().V1().Pods().Informer().GetIndexer().Add(pod); err != nil {
		return Decision{}, err
	}
	s.client.ClearActions()
	_, status := s.Framework.RunPostFilterPlugins(s.ctx, state, pod, unfit.Diagnosis.NodeToStatus)
	if errors.Is(status.AsError(), fwk.ErrNotFound) {
		// DynamicResources trips over its missing state if an earlier PreFilter has
		// rejected the pod, and the message would end in a bare "not found".
		_, status = plugin[*defaultpreemption.DefaultPreemption](s).PostFilter(s.ctx, state, pod, unfit.Diagnosis.NodeToStatus)
	}
	unfit.Diagnosis.PostFilterMsg = status.Message()
	return Decision{Message: unfit.Error(), Released: len(s.client.Actions()) > 0}, nil
}

func (s *Scheduler) preempt(state fwk.CycleState, pod *v1.Pod, statuses *framework.NodeToStatus) (Decision, error) {
	p := plugin[*defaultpreemption.DefaultPreemption](s)
	if ok, _ := p.PodEligibleToPreemptOthers(s.ctx, pod, statuses.Get(pod.Status.NominatedNodeName)); !ok {
		return Decision{}, nil
	}
	nodes, err := statuses.NodesForStatusCode(s.Framework.SnapshotSharedLister().NodeInfos(), fwk.Unschedulable)
	if err != nil || len(nodes) == 0 {
		return Decision{}, err
	}
	budgets, err := p.Evaluator.PdbLister.List(labels.Everything())
	if err != nil {
		return Decision{}, err
	}
	offset, wanted := p.GetOffsetAndNumCandidates(int32(len(nodes))) //nolint:gosec // a number of nodes
	candidates, _, err := p.Evaluator.DryRunPreemption(s.ctx, state, pod, nodes, budgets, offset, wanted)
	if len(candidates) == 0 {
		return Decision{}, err
	}
	best := p.Evaluator.SelectCandidate(s.ctx, candidates)
	return Decision{Node: best.Name(), Victims: best.Victims().Pods}, nil
}
