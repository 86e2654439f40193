package e2e

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
)

// crashing is the image of pods that run, but never become ready.
const crashing = "crashing"

// playKubelet starts the pods that have a node and ends those that are
// terminating, until ctx is done. What fails is tried again in the next round.
func playKubelet(ctx context.Context, client kubernetes.Interface) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		list, err := client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
		if err != nil {
			return
		}
		for i := range list.Items {
			pod := &list.Items[i]
			pods := client.CoreV1().Pods(pod.Namespace)
			switch {
			case pod.DeletionTimestamp != nil:
				_ = pods.Delete(ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
			case pod.Status.Phase == v1.PodPending:
				ready := v1.PodCondition{Type: v1.PodReady, Status: v1.ConditionTrue, LastTransitionTime: metav1.Now()}
				if pod.Spec.Containers[0].Image == crashing {
					ready.Status = v1.ConditionFalse
				}
				pod.Status.Phase, pod.Status.StartTime = v1.PodRunning, new(metav1.Now())
				pod.Status.Conditions = append(pod.Status.Conditions, ready)
				_, _ = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
			}
		}
	}, 50*time.Millisecond)
}
