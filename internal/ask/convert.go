package ask

import (
	"cmp"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

// describe names a pod and its workload.
func describe(snap *snapshot.Snapshot, pod *v1.Pod) report.Pod {
	owner := workload.Owner(snap, pod)
	return report.Pod{Namespace: pod.Namespace, Name: pod.Name, Workload: owner.Kind + "/" + owner.Name}
}

// reasons returns a rejection's message and reasons. It may be nil.
func reasons(rejection *simulator.Rejection) (string, []report.Reason) {
	if rejection == nil {
		return "", nil
	}
	return rejection.Message, convert(rejection.Reasons, func(r simulator.Reason) report.Reason {
		return report.Reason{Plugin: r.Plugin, Message: r.Message, Nodes: r.Nodes}
	})
}

func refused(r workload.Refusal) simulator.Placement {
	return simulator.Placement{Pod: r.Pod, Rejection: &simulator.Rejection{Message: r.Reason}}
}

// evicted describes pods that are taken off their nodes.
func evicted(snap *snapshot.Snapshot, victims []*v1.Pod) []report.Pod {
	return convert(victims, func(victim *v1.Pod) report.Pod {
		pod := describe(snap, victim)
		pod.Node = victim.Spec.NodeName
		return pod
	})
}

// refOf names an object that was read from a file.
func refOf(object runtime.Object) workload.Ref {
	ref := workload.Ref{Kind: object.GetObjectKind().GroupVersionKind().Kind}
	if meta, ok := object.(metav1.Object); ok {
		ref.Namespace, ref.Name = meta.GetNamespace(), cmp.Or(meta.GetName(), meta.GetGenerateName())
	}
	return ref
}

// convert never returns nil, so that JSON has [] and not null.
func convert[From, To any](items []From, to func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = to(item)
	}
	return converted
}
