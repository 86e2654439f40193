package autoscaler

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"sigs.k8s.io/cluster-autoscaler/pkg/simulator/clustersnapshot"

	"github.com/kube-whatif/whatif/framework"
)

// CheckPredicates returns why a pod does not fit on a node, or nil.
func (s *ClusterSnapshot) CheckPredicates(pod *v1.Pod, nodeName string) clustersnapshot.SchedulingError {
	_, err := s.check(pod, nodeName)
	return err
}

// SchedulePod puts a pod on a node if it fits, with its volumes and devices.
func (s *ClusterSnapshot) SchedulePod(pod *v1.Pod, nodeName string) clustersnapshot.SchedulingError {
	cycle, err := s.check(pod, nodeName)
	if err != nil {
		return err
	}
	return s.bind(cycle, pod, s.table.Get(nodeName))
}

// SchedulePodOnAnyNodeMatching puts a pod on the first acceptable node that it
// fits, and returns that node's name.
//
// With no NodeOrdering, each search starts after the last match, and the nodes
// added since the innermost Fork come before the others. IsNodeAcceptable may
// not be asked about nodes that are known to reject the pod.
func (s *ClusterSnapshot) SchedulePodOnAnyNodeMatching(pod *v1.Pod, opts clustersnapshot.SchedulingOptions) (string, clustersnapshot.SchedulingError) {
	cycle, failure := s.begin(pod)
	if failure != nil {
		return "", failure
	}
	node, err := s.find(cycle, opts)
	if err != nil {
		return "", clustersnapshot.NewSchedulingInternalError(pod, err.Error())
	}
	if node == nil {
		return "", clustersnapshot.NewNoNodesPassingPredicatesFoundError(pod)
	}
	if failure := s.bind(cycle, pod, node); failure != nil {
		return "", failure
	}
	return node.Node().Name, nil
}

func (s *ClusterSnapshot) begin(pod *v1.Pod) (*framework.Cycle, clustersnapshot.SchedulingError) {
	const failed = "PreFilter failed"
	cycle, err := s.framework.Begin(s.ctx, s.withDistinctUID(pod))
	if err != nil {
		return nil, pluginFailure(pod, err, failed, "")
	}
	if status := cycle.Rejected(); status != nil {
		return nil, rejection(pod, status, failed, "")
	}
	return cycle, nil
}

func (s *ClusterSnapshot) check(pod *v1.Pod, nodeName string) (*framework.Cycle, clustersnapshot.SchedulingError) {
	node := s.table.Get(nodeName)
	if node == nil {
		return nil, clustersnapshot.NewSchedulingInternalError(pod,
			fmt.Sprintf("error obtaining NodeInfo for name %q: %v", nodeName, clustersnapshot.ErrNodeNotFound))
	}
	cycle, failure := s.begin(pod)
	if failure != nil {
		return nil, failure
	}
	if plugins := cycle.ExcludedBy(nodeName); plugins != nil {
		return nil, clustersnapshot.NewFailingPredicateError(pod, strings.Join(plugins, ", "), nil, "PreFilter filtered the Node out", "")
	}
	status, err := cycle.Filter(nodeName)
	if status == nil && err == nil {
		return cycle, nil
	}
	debug := fmt.Sprintf("nodeName: %q", nodeName)
	if err != nil {
		return nil, pluginFailure(pod, err, fmt.Sprintf("unexpected filter status %q", fwk.Error), debug)
	}
	if status.Plugin() == names.TaintToleration {
		debug += fmt.Sprintf(", nodeTaints: %#v", node.Node().Spec.Taints)
	}
	return nil, rejection(pod, status, "", debug)
}

func (s *ClusterSnapshot) bind(cycle *framework.Cycle, pod *v1.Pod, node *framework.NodeInfo) clustersnapshot.SchedulingError {
	binding, err := cycle.BindWith(node, func(bound *v1.Pod) error {
		slot, _ := s.table.Slot(bound.Spec.NodeName)
		s.table.AddPodInfo(slot, s.podInfo(pod, bound))
		return nil
	})
	if binding.Rejected != nil {
		err = binding.Rejected.AsError()
	}
	if err != nil {
		return clustersnapshot.NewSchedulingInternalError(pod, fmt.Sprintf("reserve node %s: %v", node.Node().Name, err))
	}
	return nil
}

func rejection(pod *v1.Pod, status *fwk.Status, unexpected, debug string) clustersnapshot.SchedulingError {
	return clustersnapshot.NewFailingPredicateError(pod, status.Plugin(), slices.Clone(status.Reasons()), unexpected, debug)
}

// pluginFailure reports a plugin's error as a failing predicate. The autoscaler
// abandons its loop on an internal error, so one bad pod would stop all scaling.
func pluginFailure(pod *v1.Pod, err error, unexpected, debug string) clustersnapshot.SchedulingError {
	if failure, ok := errors.AsType[*framework.PluginError](err); ok {
		return rejection(pod, fwk.AsStatus(failure.Err).WithPlugin(failure.Plugin), unexpected, debug)
	}
	return clustersnapshot.NewSchedulingInternalError(pod, err.Error())
}
