package workload

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
)

// newest returns the pod most likely to be of the current template, or nil.
func newest(pods []*v1.Pod) *v1.Pod {
	if len(pods) == 0 {
		return nil
	}
	return slices.MaxFunc(pods, func(a, b *v1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(b.Name, a.Name))
	})
}
