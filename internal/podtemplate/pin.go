package podtemplate

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Unpinned returns a copy of affinity that requires nothing of the node.
func Unpinned(affinity *v1.Affinity) *v1.Affinity {
	free := ptr.Deref(affinity, v1.Affinity{})
	free.NodeAffinity = new(ptr.Deref(free.NodeAffinity, v1.NodeAffinity{}))
	free.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
	return &free
}
