package testutils

import (
	"fmt"
	"reflect"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// CmpOptions returns go-cmp options for snapshots, NodeInfos and lists of
// objects. They ignore order, generations and caches, and take nil for empty.
func CmpOptions() cmp.Options {
	return cmp.Options{
		cmpopts.EquateEmpty(),
		cmp.Transformer("contents", contentsOf),
		cmp.Transformer("account", accountOf),
		cmpopts.SortSlices(func(a, b runtime.Object) bool { return nameOf(a) < nameOf(b) }),
	}
}

// Diff returns how two snapshots differ in their objects or in what the
// scheduler has counted on each node, or "" if they do not.
func Diff(want, got *snapshot.Snapshot) string {
	a, b := contentsOf(want), contentsOf(got)
	// go-cmp is slow on objects as deep as these, so it gets only what differs.
	dropEqual(a.Objects, b.Objects)
	dropEqual(a.Nodes, b.Nodes)
	return cmp.Diff(a, b, CmpOptions())
}

func dropEqual[V comparable](a, b map[string]V) {
	for key, value := range a {
		if other, ok := b[key]; ok && (value == other || reflect.DeepEqual(value, other) || equality.Semantic.DeepEqual(value, other)) {
			delete(a, key)
			delete(b, key)
		}
	}
}

func nameOf(object runtime.Object) string {
	if named, ok := object.(snapshot.Object); ok && snapshot.Holds(object) {
		return store.IDOf(named).String()
	}
	return fmt.Sprintf("%T %[1]v", object)
}

type contents struct {
	Objects map[string]runtime.Object
	Nodes   map[string]*account
}

func contentsOf(snap *snapshot.Snapshot) (c contents) {
	if snap == nil {
		return c
	}
	c = contents{Objects: map[string]runtime.Object{}, Nodes: map[string]*account{}}
	for _, object := range snap.Objects() {
		c.Objects[nameOf(object)] = object
	}
	for _, info := range snap.Nodes() {
		c.Nodes[info.Node().Name] = accountOf(info)
	}
	return c
}

// An account is what plugins can read in a NodeInfo. Image counts are left out:
// they belong to the cluster, and a snapshot's listers supply them.
type account struct {
	Node                                     *v1.Node
	Pods, WithAffinity, WithAntiAffinity     map[string]*v1.Pod
	Allocatable, Requested, NonZeroRequested map[v1.ResourceName]int64
	Ports                                    fwk.HostPortInfo
	VolumeClaims                             map[string]int
}

func accountOf(info *framework.NodeInfo) *account {
	if info == nil {
		return nil
	}
	return &account{
		Node:             info.Node(),
		Pods:             podsByName(info.Pods),
		WithAffinity:     podsByName(info.PodsWithAffinity),
		WithAntiAffinity: podsByName(info.PodsWithRequiredAntiAffinity),
		Allocatable:      amounts(info.Allocatable),
		Requested:        amounts(info.Requested),
		NonZeroRequested: amounts(info.NonZeroRequested),
		Ports:            info.UsedPorts,
		VolumeClaims:     info.PVCRefCounts,
	}
}

func podsByName(infos []fwk.PodInfo) map[string]*v1.Pod {
	pods := make(map[string]*v1.Pod, len(infos))
	for _, info := range infos {
		pods[nameOf(info.GetPod())] = info.GetPod()
	}
	return pods
}

// amounts leaves out zeros, which a NodeInfo keeps when a pod has left.
func amounts(r *framework.Resource) map[v1.ResourceName]int64 {
	all := map[v1.ResourceName]int64{}
	note := func(name v1.ResourceName, amount int64) {
		if amount != 0 {
			all[name] = amount
		}
	}
	note(v1.ResourceCPU, r.MilliCPU)
	note(v1.ResourceMemory, r.Memory)
	note(v1.ResourceEphemeralStorage, r.EphemeralStorage)
	note(v1.ResourcePods, int64(r.AllowedPodNumber))
	for name, amount := range r.ScalarResources {
		note(name, amount)
	}
	return all
}
