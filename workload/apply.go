package workload

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"

	"github.com/kube-whatif/whatif/internal/podtemplate"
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
	inputs, err := read(ctx, snap, objects)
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
	if err := eachInput(ctx, inputs, a.removeOld, a.createClaim, a.createPods); err != nil {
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

// input is one object on its way through Apply.
type input struct {
	given  runtime.Object
	object snapshot.Object // defaulted and valid

	// What remains to be done for a workload, if anything.
	rollout *rollout
	bare    bool
}

// read prepares the objects that matter.
func read(ctx context.Context, snap *snapshot.Snapshot, objects []runtime.Object) ([]*input, error) {
	f := NewFactory(snap)
	var inputs []*input
	last := map[Ref]*input{}
	for i, given := range objects {
		if isNil(given) {
			return nil, fmt.Errorf("%w: object %d is nil", ErrInvalid, i)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !snapshot.Holds(given) && !isWorkload(given) {
			continue
		}
		object, err := f.prepare(ctx, given, strconv.Itoa(i))
		if err != nil {
			return nil, &ObjectError{given, err}
		}
		in := &input{given: given, object: object}
		inputs, last[refOf(object)] = append(inputs, in), in
	}
	return slices.DeleteFunc(inputs, func(in *input) bool {
		// The output of kubectl get all has a Deployment's ReplicaSets and pods too.
		owner, controlled := controllerRef(in.object)
		return last[refOf(in.object)] != in || controlled && isWorkload(in.object) && last[owner] != nil
	}), nil
}

func isNil(object runtime.Object) bool {
	value := reflect.ValueOf(object)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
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

// join adds an object that admission leaves alone.
func (a *applier) join(_ context.Context, in *input) error {
	if err := a.ensureNamespace(in.object.GetNamespace()); err != nil {
		return err
	}
	if isWorkload(in.object) {
		a.result.Workloads++
		return nil
	}
	live := lookup(a.snap, in.object)
	switch object := in.object.(type) {
	case *v1.PersistentVolumeClaim, *resourcev1.ResourceClaim, *schedulingv1beta1.PodGroup:
		return nil
	case *v1.Node:
		a.result.Nodes++
		if live == nil {
			a.newNodes = append(a.newNodes, object)
		}
	case *v1.PersistentVolume:
		if live == nil {
			a.supplied.Insert(volume.GetPersistentVolumeClass(object))
		}
	case *storagev1.StorageClass:
		if live == nil {
			a.supplied.Insert(object.Name)
		}
	}
	keepLiveState(in.object, live)
	return a.snap.Put(in.object)
}

// bindWaiting serves the cluster's claims that were waiting for a class or a volume
// that the input brings. Others are stuck for reasons that the input does not change.
func (a *applier) bindWaiting() error {
	if len(a.supplied) == 0 {
		return nil
	}
	var waiting []*v1.PersistentVolumeClaim
	for _, claim := range snapshot.List[*v1.PersistentVolumeClaim](a.snap) {
		if metav1.HasAnnotation(claim.ObjectMeta, volume.AnnBindCompleted) || claim.DeletionTimestamp != nil {
			continue
		}
		claim = new(*claim)
		claim.ResourceVersion = ""
		a.storage().setDefaultClass(claim)
		if a.supplied.Has(volume.GetPersistentVolumeClaimClass(claim)) {
			waiting = append(waiting, claim)
		}
	}
	return a.snap.Put(a.storage().bind(waiting...)...)
}

// ensureNamespace adds a missing namespace, for the sake of selectors on its name.
func (a *applier) ensureNamespace(name string) error {
	ns := &v1.Namespace{}
	ns.Name = name
	if name == "" || lookup(a.snap, ns) != nil {
		return nil
	}
	scheme().Default(ns)
	return a.snap.Put(ns)
}

// removeOld stores a workload, and removes the pods that it no longer wants.
func (a *applier) removeOld(ctx context.Context, in *input) error {
	if pod, ok := in.object.(*v1.Pod); ok {
		live, ok := snapshot.Get[*v1.Pod](a.snap, pod.Namespace, pod.Name)
		if !ok {
			in.bare = true
			return nil
		}
		if samePod(a.bareBlueprint(pod).pod, live) {
			return nil
		}
		in.bare = true
		return a.remove([]*v1.Pod{live})
	}
	if !isWorkload(in.object) {
		return nil
	}

	r := a.newRollout(in.object)
	if job, ok := in.object.(*batchv1.Job); ok {
		job.Status = batchv1.JobStatus{}
		if r.same {
			job.Status = r.live.(*batchv1.Job).Status
		}
	}
	if set, ok := in.object.(*appsv1.DaemonSet); ok {
		countGeneration(set, r)
	}
	if r.same && isTrimmed(in.object) && isTrimmed(r.live) {
		in.object.GetAnnotations()[podtemplate.HashAnnotation] = podtemplate.HashOf(r.live)
	} else {
		delete(in.object.GetAnnotations(), podtemplate.HashAnnotation)
	}
	if r.unchanged() {
		return a.snap.Put(in.object)
	}
	in.rollout = r
	a.rolled.Insert(refOf(in.object))
	dependents, err := a.dependents(ctx, r)
	if err != nil {
		return err
	}
	if err := a.snap.Put(append(dependents, in.object)...); err != nil {
		return err
	}
	return a.remove(r.shed())
}

func (a *applier) remove(pods []*v1.Pod) error {
	for _, pod := range pods {
		if lookup(a.snap, pod) == nil { // the input had both the pod and its Deployment
			continue
		}
		if err := a.snap.Remove(pod); err != nil {
			return err
		}
		a.result.Removed = append(a.result.Removed, pod)
	}
	return nil
}

// createClaim admits a claim or a pod group. A live one stays as it is, since
// little of it can be changed. A refused claim refuses the pods that need it.
func (a *applier) createClaim(ctx context.Context, in *input) error {
	if isWorkload(in.object) {
		return nil
	}
	live := lookup(a.snap, in.object)
	if group, ok := in.object.(*schedulingv1beta1.PodGroup); ok {
		objects, err := a.admitGroup(ctx, group)
		if err != nil {
			return err
		}
		if live, ok := live.(*schedulingv1beta1.PodGroup); ok {
			group.Status, objects = live.Status, objects[:1]
		}
		return a.snap.Put(objects...)
	}
	if live != nil {
		return nil
	}

	quota, err := a.ledger(in.object.GetNamespace())
	if err != nil {
		return err
	}
	objects := []runtime.Object{in.object}
	var refusal error
	switch claim := in.object.(type) {
	case *v1.PersistentVolumeClaim:
		refusal = a.admitVolumeClaim(claim)
		objects = a.storage().bind(claim)
	case *resourcev1.ResourceClaim:
		claim.Status = resourcev1.ResourceClaimStatus{}
	}
	if refusal == nil {
		refusal = quota.charge(in.object)
	}
	if refusal != nil {
		ref := refOf(in.object)
		a.refused[ref] = fmt.Errorf("%s %s: %w", ref.Kind, ref.Name, refusal)
		return nil
	}
	return a.snap.Put(objects...)
}
