package workload

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// Result is what an [Apply] did.
type Result struct {
	// Pods are the new pods of the workloads, in the order of the input. They are
	// not in the snapshot, though their claims and controllers are. One whose
	// manifest names a node has that nodeName.
	Pods []*v1.Pod
	// Refused are the new pods that would never reach the scheduler.
	Refused []Refusal
	// DaemonPods are those that the cluster's other DaemonSets make for the new
	// nodes. They are not in the snapshot either, and are dated to queue first.
	DaemonPods []*v1.Pod
	// Removed are the pods that a smaller size or a changed template took out of
	// the snapshot.
	Removed []*v1.Pod
	// Workloads and Nodes count those in the input, changed or not. A bare pod is
	// a workload.
	Workloads, Nodes int
}

// Refusal is a pod that admission refuses, or whose claims cannot be made.
type Refusal struct {
	Pod    *v1.Pod
	Reason string
}

// Apply brings a snapshot to the state after kubectl apply of objects has settled,
// short of scheduling: it returns the new pods for the caller to place. On an
// error, which is an [*ObjectError] if an object is at fault, nothing has changed.
//
// The objects need no defaults, may come in any order and are not written to.
// Kinds that cannot affect scheduling are ignored. Of two objects with one name
// the later counts.
func Apply(ctx context.Context, snap *snapshot.Snapshot, objects ...runtime.Object) (*Result, error) {
	inputs, err := readInputs(ctx, snap, objects)
	if err != nil {
		return nil, err
	}
	fork := snap.Fork()
	defer fork.Revert()

	a := &applier{Factory: NewFactory(snap), names: sets.New[store.Key](), rolled: sets.New[Ref](), supplied: sets.New[string]()}
	// Admission must see the new classes and quotas, and the room that old pods free.
	if err := eachInput(ctx, inputs, a.join); err != nil {
		return nil, err
	}
	if err := a.bindWaiting(); err != nil {
		return nil, err
	}
	if err := eachInput(ctx, inputs, a.removeOld, a.createNeeds, a.createPods); err != nil {
		return nil, err
	}
	if err := a.startDaemons(ctx); err != nil {
		return nil, err
	}
	return &a.result, fork.Commit()
}

// eachInput takes all the inputs through one step before it begins the next.
func eachInput(ctx context.Context, inputs []*input, steps ...func(context.Context, *input) error) error {
	for _, step := range steps {
		for _, in := range inputs {
			if err := step(ctx, in); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				return &ObjectError{in.given, err}
			}
		}
	}
	return nil
}

// applier is the state of one Apply.
type applier struct {
	*Factory
	result       Result
	newNodes     []*v1.Node
	supplied     sets.Set[string]    // storage classes that are new, or have a new volume
	rolled       sets.Set[Ref]       // workloads whose pods are being brought
	names        sets.Set[store.Key] // of the new pods
	pods, claims int                 // so far, towards MaxPods
}
