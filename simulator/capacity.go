package simulator

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

// CapacityOptions changes how Capacity counts.
type CapacityOptions struct {
	Progress Progress
}

// Headroom is how far one workload can grow.
type Headroom struct {
	// Workload is the object that was asked about.
	Workload runtime.Object
	// Replicas is how many more of its pods fit, and Stop why the next does not.
	Replicas int
	Stop     *Rejection
	// Changes add those replicas: pass them to Snapshot.Apply.
	Changes []snapshot.Change
}

// Capacity counts how many more replicas of each workload fit, after the pods
// that are pending and without preemption. Each is counted as if it alone grew.
// A workload is a Pod, Deployment, ReplicaSet, StatefulSet or Job, and need not
// be in the snapshot.
func (s *Simulator) Capacity(ctx context.Context, workloads []runtime.Object, options CapacityOptions) ([]Headroom, error) {
	all := make([]Headroom, len(workloads))
	for i, object := range workloads {
		var err error
		if all[i], err = s.headroom(ctx, object, options.Progress); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *Simulator) headroom(ctx context.Context, object runtime.Object, progress Progress) (Headroom, error) {
	fork := s.snapshot.Fork()
	defer fork.Revert()
	if _, err := s.Fit(ctx, nil, WithoutPreemption()); err != nil {
		return Headroom{}, err
	}
	h, factory := Headroom{Workload: object}, workload.NewFactory(s.snapshot)
	var last *v1.Pod
	for h.Stop == nil {
		replica, err := factory.OneMore(object, h.Replicas)
		if err != nil {
			return Headroom{}, err
		}
		if h.Stop, err = s.addReplica(ctx, replica, h.Replicas == 0); err != nil {
			return Headroom{}, err
		}
		if h.Stop != nil {
			break
		}
		if last, h.Replicas = replica.Pod, h.Replicas+1; h.Replicas == workload.MaxPods {
			h.Stop = &Rejection{Message: fmt.Sprintf("counting stops at %d replicas", workload.MaxPods)}
		}
		progress.report("adding replicas", h.Replicas, 0)
	}
	if last != nil && snapshot.PodGroupOf(last) != "" {
		// Too few members of a gang are as good as none.
		status, err := s.framework.GroupFeasible(ctx, s.groupOf(last), last, nil)
		if status != nil || err != nil {
			return Headroom{Workload: object, Stop: h.Stop}, err
		}
	}
	h.Changes = fork.Changes()
	return h, nil
}

// addReplica places a pod with what it needs, or says why it cannot.
//
// The first replica is scored, since it can tie the rest to its node or zone: by
// their affinity to it, or by a claim or volume that they share. The rest fill
// the room that this leaves them, to the same count in any order, so first fit
// will do unless their topology rules cross.
func (s *Simulator) addReplica(ctx context.Context, replica workload.Made, first bool) (*Rejection, error) {
	if replica.Refusal != "" {
		return &Rejection{Message: replica.Refusal}, nil
	}
	fork := s.snapshot.Fork()
	defer fork.Revert()
	if err := s.snapshot.Put(replica.Objects...); err != nil {
		return nil, err
	}
	pod := replica.Pod
	o := placeOptions{search: framework.Search{FirstFit: !first && !rulesCross(pod)}, noPreemption: true}
	if snapshot.PodGroupOf(pod) != "" {
		if err := s.supportsGroupOf(pod); err != nil {
			return nil, err
		}
		// The queue would hold a member until enough others exist.
		o.skipQueue = s.groupOf(pod) != nil && len(pod.Spec.SchedulingGates) == 0
	}
	placement, err := s.schedule(ctx, pod, &o, true)
	if err != nil || !placement.Fits() {
		return placement.Rejection, err
	}
	return nil, fork.Commit()
}

// rulesCross reports whether a pod has several hard rules that keep replicas
// apart. A node chosen under one can then use up a domain that another needs.
func rulesCross(pod *v1.Pod) bool {
	rules := len(fwk.GetPodAntiAffinityTerms(pod.Spec.Affinity))
	for i := range pod.Spec.TopologySpreadConstraints {
		if pod.Spec.TopologySpreadConstraints[i].WhenUnsatisfiable == v1.DoNotSchedule {
			rules++
		}
	}
	return rules > 1
}
