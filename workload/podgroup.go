package workload

import (
	"context"
	"errors"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/component-helpers/scheduling/schedulingv1/workloadbuilder"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	jobapi "k8s.io/kubernetes/pkg/api/job"
	"k8s.io/kubernetes/pkg/apis/scheduling"

	"github.com/kube-whatif/whatif/snapshot"
)

// admitGroup gives a new pod group its priority. It returns the group and the
// claims that its pods share.
func (f *Factory) admitGroup(ctx context.Context, group *schedulingv1beta1.PodGroup) ([]runtime.Object, error) {
	err := asInternal(group, func(internal *scheduling.PodGroup) error {
		return f.plugins().priority.Admit(ctx, createRequest(internal, kindOf(group)), nil)
	})
	if err != nil {
		return nil, errors.New(reason(err))
	}
	group.Status = schedulingv1beta1.PodGroupStatus{}
	objects := []runtime.Object{group}
	for _, entry := range group.Spec.ResourceClaims {
		if entry.ResourceClaimTemplateName == nil {
			continue
		}
		like, err := f.claimFromTemplate(group.Namespace, *entry.ResourceClaimTemplateName, entry.Name)
		if err != nil {
			return nil, err
		}
		claim := claimFor(group, like)
		objects = append(objects, claim)
		group.Status.ResourceClaimStatuses = append(group.Status.ResourceClaimStatuses,
			schedulingv1beta1.PodGroupResourceClaimStatus{Name: entry.Name, ResourceClaimName: &claim.Name})
	}
	return objects, nil
}

// groupClaim returns the name of the claim that a pod's group holds for an entry
// of the pod's, or nil if the pod needs its own.
func (f *Factory) groupClaim(pod *v1.Pod, entry *v1.PodResourceClaim) *string {
	group, ok := snapshot.Get[*schedulingv1beta1.PodGroup](f.snap, pod.Namespace, snapshot.PodGroupOf(pod))
	if !ok {
		return nil
	}
	if consumer, err := resourceclaim.BindTo(pod, group, entry); err != nil || consumer.APIGroup != schedulingv1beta1.GroupName {
		return nil
	}
	for _, status := range group.Status.ResourceClaimStatuses {
		if status.Name == entry.Name {
			return status.ResourceClaimName
		}
	}
	return nil
}

// hasOwnGroup reports whether the Job controller makes a pod group for a Job.
// One with no scheduling policy would change nothing, and is left out.
func hasOwnGroup(job *batchv1.Job) bool {
	return job.Spec.Scheduling != nil && job.Spec.Template.Spec.SchedulingGroup == nil
}

// jobGroupName returns the name of a Job's own group, which one of its pods, if
// there is one, knows best.
func jobGroupName(job *batchv1.Job, sample *v1.Pod) string {
	if sample != nil && snapshot.PodGroupOf(sample) != "" {
		return snapshot.PodGroupOf(sample)
	}
	return job.Name + "-" + suffix(string(job.UID))[:5]
}

func joinJobGroup(pod *v1.Pod, job *batchv1.Job, sample *v1.Pod) {
	if hasOwnGroup(job) {
		pod.Spec.SchedulingGroup = &v1.PodSchedulingGroup{PodGroupName: new(jobGroupName(job, sample))}
	}
}

// jobGroup returns a Job's own pod group, with the claims that it shares.
func (f *Factory) jobGroup(ctx context.Context, job *batchv1.Job, sample *v1.Pod) ([]runtime.Object, error) {
	const template = "job"
	item := jobapi.WorkloadItemForJob(template, job.Spec.Template.Spec.PriorityClassName, job.Spec.Parallelism,
		jobapi.WorkloadInputForJobV1(job.Spec.Scheduling), nil)
	builder := workloadbuilder.NewBuilder(item, workloadbuilder.BuildOptions{Name: job.Name, Namespace: job.Namespace, Owner: &ownedBy(job)[0]})
	if _, err := builder.BuildWorkload(); err != nil {
		return nil, err
	}
	group, err := builder.NewPodGroup(jobGroupName(job, sample), template)
	if err != nil {
		return nil, err
	}
	f.identify(group, "")
	scheme().Default(group)
	return f.admitGroup(ctx, group)
}
