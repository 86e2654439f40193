package workload

import (
	"cmp"
	"context"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// prepare returns a copy of one of the caller's objects as an API server would
// store it, or the Job of a CronJob's next run. The seed tells apart objects that
// have the same generateName.
func (f *Factory) prepare(ctx context.Context, given runtime.Object, seed string) (snapshot.Object, error) {
	object := given.DeepCopyObject().(snapshot.Object)
	f.identify(object, seed)
	f.keepReplicas(object)
	scheme().Default(object)
	if job, ok := object.(*batchv1.Job); ok {
		generateSelector(job)
	}
	if err := validate(ctx, object); err != nil {
		return nil, err
	}
	if cron, ok := object.(*batchv1.CronJob); ok {
		return f.prepare(ctx, nextRun(cron), seed)
	}
	return object, nil
}

// identify fills in the metadata that is the server's to set.
func (f *Factory) identify(object snapshot.Object, seed string) {
	if kind := store.KindOf(object); kind == nil || kind.Namespaced {
		object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
	} else {
		object.SetNamespace("")
	}
	if object.GetName() == "" && object.GetGenerateName() != "" {
		object.SetName(object.GetGenerateName() + suffix(seed)[:5])
	}
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	object.SetDeletionTimestamp(nil)
	if live := lookup(f.snap, object); live != nil {
		object.SetUID(live.GetUID())
		object.SetCreationTimestamp(live.GetCreationTimestamp())
	} else {
		object.SetUID("")
		object.SetCreationTimestamp(created)
	}
	if object.GetUID() == "" {
		object.SetUID(newUID(refOf(object).String()))
	}
}

// keepReplicas gives a workload that states no size the one that it has now,
// which an autoscaler may have chosen.
func (f *Factory) keepReplicas(workload snapshot.Object) {
	replicas := replicasField(workload)
	if replicas == nil || *replicas != nil {
		return
	}
	if live := lookup(f.snap, workload); live != nil {
		*replicas = *replicasField(live)
		// Completions have a default only while parallelism is unset too.
		if job, ok := workload.(*batchv1.Job); ok {
			job.Spec.Completions = cmp.Or(job.Spec.Completions, live.(*batchv1.Job).Spec.Completions)
		}
	} else if n := len(activeOf(f.podsOf(workload))); n > 0 {
		*replicas = new(int32(n))
	}
}

// replicasField returns the field that says how many pods a workload runs at
// once, or nil if it has none.
func replicasField(workload snapshot.Object) **int32 {
	switch w := workload.(type) {
	case *appsv1.Deployment:
		return &w.Spec.Replicas
	case *appsv1.ReplicaSet:
		return &w.Spec.Replicas
	case *appsv1.StatefulSet:
		return &w.Spec.Replicas
	case *v1.ReplicationController:
		return &w.Spec.Replicas
	case *batchv1.Job:
		return &w.Spec.Parallelism
	}
	return nil
}

// isWorkload reports whether an object is a pod or makes pods.
func isWorkload(object runtime.Object) bool {
	switch object := object.(type) {
	case *v1.Pod, *v1.ReplicationController, *batchv1.CronJob:
		return true
	case snapshot.Object:
		return podtemplate.Of(object) != nil
	}
	return false
}
