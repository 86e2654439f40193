package oracle

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clienttesting "k8s.io/client-go/testing"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
)

// Evaluation is what the plugins say of a pod on every node.
type Evaluation struct {
	// Statuses has an entry for each node, which is nil if the pod fits there.
	Statuses map[string]*fwk.Status
	// Feasible are the nodes where it fits, and Scores are theirs.
	Feasible []string
	Scores   []fwk.NodePluginScores
	// Skipped are the filters that had nothing to check.
	Skipped sets.Set[string]

	state fwk.CycleState
}

// Evaluate runs PreFilter, Filter on every node, and Score on those that pass.
func (s *Scheduler) Evaluate(pod *v1.Pod) (*Evaluation, error) {
	nodes, err := s.Framework.SnapshotSharedLister().NodeInfos().List()
	if err != nil {
		return nil, err
	}
	e := &Evaluation{Statuses: map[string]*fwk.Status{}, state: framework.NewCycleState()}
	result, preFilter, narrowers := s.Framework.RunPreFilterPlugins(s.ctx, e.state, pod)
	if preFilter.Code() == fwk.Error {
		return nil, preFilter.AsError()
	}
	e.Skipped = e.state.GetSkipFilterPlugins()
	var feasible []fwk.NodeInfo
	for _, node := range nodes {
		name, status := node.Node().Name, preFilter
		switch {
		case !preFilter.IsSuccess():
			if status.Plugin() == "" { // PreFilters left no node between them
				status = status.WithPlugin(sets.List(narrowers)[0])
			}
		case !result.AllNodes() && !result.NodeNames.Has(name):
			// The scheduler keeps the plugins apart from the status. Decide checks the wording.
			status = fwk.NewStatus(fwk.UnschedulableAndUnresolvable,
				fmt.Sprintf("node(s) didn't satisfy plugin(s) %v", sets.List(narrowers))).WithPlugin(sets.List(narrowers)[0])
		default:
			status = s.Framework.RunFilterPluginsWithNominatedPods(s.ctx, e.state, pod, node)
		}
		if status.Code() == fwk.Error {
			return nil, status.AsError()
		}
		if status.IsSuccess() {
			status, feasible, e.Feasible = nil, append(feasible, node), append(e.Feasible, name)
		}
		e.Statuses[name] = status
	}
	if len(feasible) == 0 {
		return e, nil
	}
	status := s.Framework.RunPreScorePlugins(s.ctx, e.state, pod, feasible)
	if status.IsSuccess() {
		e.Scores, status = s.Framework.RunScorePlugins(s.ctx, e.state, pod, feasible)
	}
	return e, status.AsError()
}

// Score returns a node's total score, or -1 if it is not feasible.
func (e *Evaluation) Score(node string) int64 {
	for _, scores := range e.Scores {
		if scores.Name == node {
			return scores.TotalScore
		}
	}
	return -1
}

// Reserve reserves a feasible node for the pod that was evaluated. It returns
// the volumes and volume claims that the scheduler then writes. Devices show in
// the framework's DRA manager.
func (s *Scheduler) Reserve(e *Evaluation, pod *v1.Pod, node string) (volumes []*v1.PersistentVolume, claims []*v1.PersistentVolumeClaim, err error) {
	if status := s.Framework.RunReservePluginsReserve(s.ctx, e.state, pod, node); !status.IsSuccess() {
		return nil, nil, status.AsError()
	}
	// PreBind writes, and then waits in vain for a controller.
	over, cancel := context.WithCancel(s.ctx)
	cancel()
	s.client.ClearActions()
	plugin[*volumebinding.VolumeBinding](s).PreBind(over, e.state, pod, node)
	for _, action := range s.client.Actions() {
		switch object := action.(clienttesting.UpdateAction).GetObject().(type) {
		case *v1.PersistentVolume:
			volumes = append(volumes, object)
		case *v1.PersistentVolumeClaim:
			claims = append(claims, object)
		}
	}
	return volumes, claims, nil
}
