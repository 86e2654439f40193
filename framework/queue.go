package framework

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/snapshot"
)

// PreEnqueue returns why a pod would not enter the scheduling queue, such as a
// scheduling gate, or nil if it would.
func (f *Framework) PreEnqueue(ctx context.Context, pod *v1.Pod) (*fwk.Status, error) {
	p := f.profileFor(pod)
	if p == nil {
		return noProfile(pod), nil
	}
	for _, pl := range p.preEnqueue {
		if status := pl.instance.(fwk.PreEnqueuePlugin).PreEnqueue(ctx, pod); !status.IsSuccess() {
			return outcome(pl.verdict("PreEnqueue", status))
		}
	}
	return nil, nil
}

func noProfile(pod *v1.Pod) *fwk.Status {
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable,
		fmt.Sprintf("waiting for scheduler %q, which is not in the scheduler configuration", pod.Spec.SchedulerName))
}

// QueueOrder returns the indexes of pods in the order in which the scheduler
// would try them, had they arrived one after the other.
func (f *Framework) QueueOrder(pods []*v1.Pod) []int {
	order := make([]int, len(pods))
	for i := range order {
		order[i] = i
	}
	// The plugin keeps neither side, so two entries serve for all pods.
	first, second := &framework.QueuedPodInfo{PodInfo: &framework.PodInfo{}}, &framework.QueuedPodInfo{PodInfo: &framework.PodInfo{}}
	less := f.profiles[0].runtime.QueueSortFunc()
	compare := func(a, b int) int {
		first.Pod, first.Timestamp = pods[a], time.Unix(int64(a), 0)
		second.Pod, second.Timestamp = pods[b], time.Unix(int64(b), 0)
		switch {
		case less(first, second):
			return -1
		case less(second, first):
			return 1
		}
		return 0
	}
	if !slices.IsSortedFunc(order, compare) {
		slices.SortStableFunc(order, compare)
	}
	return order
}

// queue stands in for the scheduling queue. A nomination is a pod's
// status.nominatedNodeName in the snapshot, so that it forks like the rest.
type queue struct{ f *Framework }

func (q queue) NominatedPodsForNode(node string) (infos []fwk.PodInfo) {
	for _, pod := range q.f.nominated(node) {
		infos = append(infos, q.f.nodes.PodInfo(pod))
	}
	return infos
}

// nominated returns the pods that wait for a node. The scheduler knows only
// those in its own queue, and not another scheduler's.
func (f *Framework) nominated(node string) []*v1.Pod {
	return slices.DeleteFunc(f.snapshot.Nominated(node), func(pod *v1.Pod) bool { return !f.Handles(pod) })
}

func (q queue) AddNominatedPod(_ klog.Logger, pod fwk.PodInfo, info *fwk.NominatingInfo) {
	if info.Mode() == fwk.ModeOverride {
		q.f.Nominate(pod.GetPod(), info.NominatedNodeName)
	}
}

func (q queue) UpdateNominatedPod(_ klog.Logger, _ *v1.Pod, pod fwk.PodInfo) {
	q.f.Nominate(pod.GetPod(), pod.GetPod().Status.NominatedNodeName)
}

func (q queue) DeleteNominatedPodIfExists(pod *v1.Pod) { q.f.Nominate(pod, "") }

// Nominate sets the node that a pending pod in the snapshot waits for. An empty
// name clears it.
func (f *Framework) Nominate(pod *v1.Pod, node string) {
	if stored, ok := snapshot.Get[*v1.Pod](f.snapshot, pod.Namespace, pod.Name); ok && stored.Status.NominatedNodeName != node {
		nominated := *stored
		nominated.Status.NominatedNodeName = node
		_ = f.snapshot.Update(&nominated) // it is there
	}
}

// Activate has nothing to do: no pod waits out a backoff here.
func (queue) Activate(klog.Logger, map[string]*v1.Pod) {}
