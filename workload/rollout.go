package workload

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/snapshot"
)

// rollout is a workload set against what the cluster runs under its name.
type rollout struct {
	workload   snapshot.Object
	live       snapshot.Object // nil for a new workload
	controller snapshot.Object // the workload, or a Deployment's ReplicaSet
	same       bool            // the template has not changed
	pods       []*v1.Pod       // all that the workload has
	current    []*v1.Pod       // those that are active and of this template
}

func (f *Factory) newRollout(workload snapshot.Object) *rollout {
	r := &rollout{workload: workload, live: lookup(f.snap, workload), controller: workload, pods: f.podsOf(workload)}
	r.same = r.live != nil && hasTemplate(r.live, podtemplate.Of(workload), isTrimmed(workload))
	if r.same {
		r.current = activeOf(r.pods)
	}
	if deployment, ok := workload.(*appsv1.Deployment); ok {
		r.controller = f.replicaSetFor(deployment, r)
		if !r.same { // a rollback finds some pods in place
			r.current = activeOf(f.podsOf(r.controller))
		}
	}
	return r
}

// keepHistory edits the workload to carry what the cluster recorded of the live
// one, as far as that holds for the new template.
func (r *rollout) keepHistory() {
	switch workload := r.workload.(type) {
	case *batchv1.Job:
		workload.Status = batchv1.JobStatus{}
		if r.same {
			workload.Status = r.live.(*batchv1.Job).Status
		}
	case *appsv1.DaemonSet:
		countGeneration(workload, r)
	}
	if r.same && isTrimmed(r.workload) && isTrimmed(r.live) {
		r.workload.GetAnnotations()[podtemplate.HashAnnotation] = podtemplate.HashOf(r.live)
	} else {
		delete(r.workload.GetAnnotations(), podtemplate.HashAnnotation)
	}
}

func activeOf(pods []*v1.Pod) []*v1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(pod *v1.Pod) bool { return !controller.IsPodActive(pod) })
}

func isTrimmed(workload metav1.Object) bool {
	return workload.GetAnnotations()[podtemplate.HashAnnotation] != ""
}

// hasTemplate reports whether a live workload has this defaulted template. One
// that was itself trimmed, and perhaps then edited, is compared as trimmed.
func hasTemplate(live snapshot.Object, template *v1.PodTemplateSpec, trimmed bool) bool {
	want := podtemplate.Hash(template)
	if isTrimmed(live) && !trimmed {
		return podtemplate.HashOf(live) == want
	}
	live = live.DeepCopyObject().(snapshot.Object)
	scheme().Default(live) // it may come from an older server, or from a test
	return podtemplate.Of(live) != nil && podtemplate.Hash(podtemplate.Of(live)) == want
}

// replicaSetFor returns the ReplicaSet that runs a Deployment's template: an
// earlier one if there is one, so that old and new pods count as one group.
func (f *Factory) replicaSetFor(d *appsv1.Deployment, r *rollout) *appsv1.ReplicaSet {
	const key = appsv1.DefaultDeploymentUniqueLabelKey
	labelled := func(hash string) v1.PodTemplateSpec {
		template := d.Spec.Template
		template.Labels = with(template.Labels, key, hash)
		return template
	}

	hash := podtemplate.Hash(&d.Spec.Template)[:10]
	if sample := newest(r.current); sample != nil && controllerOf(f.snap, sample) == nil && sample.Labels[key] != "" {
		hash = sample.Labels[key] // the dump has the pods, but not their ReplicaSet
	}
	set := &appsv1.ReplicaSet{ObjectMeta: derive(&metav1.ObjectMeta{Namespace: d.Namespace}, d.Name+"-"+hash, string(d.UID))}
	for _, old := range f.replicaSetsOf(d) {
		// Sets that differ only by a restart have the same template. The largest is in use.
		if oldHash := old.Spec.Template.Labels[key]; sizeOf(old) >= int(ptr.Deref(set.Spec.Replicas, 0)) && hasTemplate(old, new(labelled(oldHash)), isTrimmed(d)) {
			hash, set.Spec.Replicas = oldHash, old.Spec.Replicas
			set.Name, set.UID, set.CreationTimestamp = old.Name, old.UID, old.CreationTimestamp
		}
	}

	selector := ptr.Deref(d.Spec.Selector, metav1.LabelSelector{})
	selector.MatchLabels = with(selector.MatchLabels, key, hash)
	set.Spec = appsv1.ReplicaSetSpec{Replicas: d.Spec.Replicas, Selector: &selector, Template: labelled(hash)}
	set.Labels, set.OwnerReferences = set.Spec.Template.Labels, ownedBy(d)
	return set
}

func (f *Factory) replicaSetsOf(d *appsv1.Deployment) []*appsv1.ReplicaSet {
	ns := f.namespace(d.Namespace)
	if ns.replicaSets == nil {
		ns.replicaSets = map[Ref][]*appsv1.ReplicaSet{}
		for _, set := range snapshot.ListIn[*appsv1.ReplicaSet](f.snap, d.Namespace) {
			if owner, ok := controllerRef(set); ok {
				ns.replicaSets[owner] = append(ns.replicaSets[owner], set)
			}
		}
	}
	return ns.replicaSets[refOf(d)]
}

// dependents returns what a workload's controller makes besides pods.
func (f *Factory) dependents(ctx context.Context, r *rollout) ([]runtime.Object, error) {
	if job, ok := r.workload.(*batchv1.Job); ok && hasOwnGroup(job) {
		return f.jobGroup(ctx, job, newest(r.current))
	}
	if r.controller != r.workload {
		return []runtime.Object{r.controller}, nil
	}
	return nil, nil
}

func (f *Factory) rolloutBlueprint(r *rollout) *blueprint {
	sample := newest(r.current)
	return f.newBlueprint(r.controller, revisionOf(r.controller, sample), sample)
}

// revisionOf names a controller's template. The sample is a pod made from it, or nil.
func revisionOf(controller snapshot.Object, sample *v1.Pod) string {
	if sample != nil && sample.Labels[appsv1.ControllerRevisionHashLabelKey] != "" {
		return sample.Labels[appsv1.ControllerRevisionHashLabelKey]
	}
	if sample != nil {
		return "current" // no label will show it, so spare the hash
	}
	return podtemplate.HashOf(controller)
}

// sizeOf returns how many pods a workload other than a DaemonSet wants.
func sizeOf(workload snapshot.Object) int {
	if job, ok := workload.(*batchv1.Job); ok {
		return jobSize(job)
	}
	return int(ptr.Deref(*replicasField(workload), 1))
}
