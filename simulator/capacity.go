package simulator

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"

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
	for ; ; h.Replicas++ {
		replica, err := factory.OneMore(object, h.Replicas)
		if err != nil {
			return Headroom{}, err
		}
		if h.Stop, err = s.addReplica(ctx, replica); err != nil {
			return Headroom{}, err
		}
		if h.Stop != nil {
			h.Changes = fork.Changes()
			return h, nil
		}
		progress.report("adding replicas", h.Replicas+1, 0)
	}
}

// addReplica places a pod with what it needs, or says why it cannot.
func (s *Simulator) addReplica(ctx context.Context, replica workload.Made) (*Rejection, error) {
	if replica.Refusal != "" {
		return &Rejection{Message: replica.Refusal}, nil
	}
	fork := s.snapshot.Fork()
	defer fork.Revert()
	if err := s.snapshot.Put(replica.Objects...); err != nil {
		return nil, err
	}
	o := placeOptions{search: framework.Search{FirstFit: true}, noPreemption: true}
	placement, err := s.schedule(ctx, replica.Pod, &o, true)
	if err != nil || !placement.Fits() {
		return placement.Rejection, err
	}
	return nil, fork.Commit()
}
