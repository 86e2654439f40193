package workload

import (
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/apis/batch"
	jobutil "k8s.io/kubernetes/pkg/controller/job/util"
	"k8s.io/utils/ptr"
)

// generateSelector ties a Job to its pods, as the API server does.
func generateSelector(job *batchv1.Job) {
	if ptr.Deref(job.Spec.ManualSelector, false) {
		return
	}
	uid := string(job.UID)
	job.Spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{batch.ControllerUidLabel: uid}}
	job.Spec.Template.Labels = with(job.Spec.Template.Labels,
		batch.ControllerUidLabel, uid, batch.LegacyControllerUidLabel, uid,
		batch.JobNameLabel, job.Name, batch.LegacyJobNameLabel, job.Name)
}

func nextRun(cron *batchv1.CronJob) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: cron.Spec.JobTemplate.ObjectMeta, Spec: cron.Spec.JobTemplate.Spec}
	job.Name, job.Namespace, job.OwnerReferences = cron.Name+"-next", cron.Namespace, ownedBy(cron)
	if ptr.Deref(cron.Spec.Suspend, false) {
		job.Spec.Suspend = cron.Spec.Suspend
	}
	return job
}

// jobSize returns how many pods a Job runs at once, given how far it has come.
func jobSize(job *batchv1.Job) int {
	if ptr.Deref(job.Spec.Suspend, false) || jobutil.IsJobFinished(job) {
		return 0
	}
	size := ptr.Deref(job.Spec.Parallelism, 1)
	switch {
	case job.Spec.Completions != nil:
		size = min(size, *job.Spec.Completions-job.Status.Succeeded)
	case job.Status.Succeeded > 0: // a work queue has run dry
		size = min(size, job.Status.Active)
	}
	return int(max(size, 0))
}

func isIndexed(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.CompletionMode, batchv1.NonIndexedCompletion) == batchv1.IndexedCompletion
}

// completionIndex returns a pod's index in its Job, or -1.
func completionIndex(pod *v1.Pod) int {
	return atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
}

// atoi returns -1 for text that is not a number.
func atoi(s string) int {
	n, err := strconv.Atoi(s)
	if err != nil {
		return -1
	}
	return n
}

// openIndexes returns the n lowest indexes that are neither done nor running.
func openIndexes(job *batchv1.Job, running []*v1.Pod, n int) []int {
	skipTo := map[int]int{} // from the first index of a taken range to its last
	for _, pod := range running {
		skipTo[completionIndex(pod)] = completionIndex(pod)
	}
	for done := range strings.SplitSeq(job.Status.CompletedIndexes+","+ptr.Deref(job.Status.FailedIndexes, ""), ",") {
		first, last, _ := strings.Cut(done, "-")
		skipTo[atoi(first)] = max(atoi(first), atoi(last))
	}
	var open []int
	for i := 0; len(open) < n; i++ {
		if last, taken := skipTo[i]; taken {
			i = last
		} else {
			open = append(open, i)
		}
	}
	return open
}
