package nodes

import (
	"iter"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/cow"
	"github.com/kube-whatif/whatif/internal/parallel"
)

type label struct{ key, value string }

const (
	// namespaceKey files pods by namespace. No label has an empty key.
	namespaceKey = ""
	// maxLabelKeys is how many keys are indexed one at a time. Each costs a pass
	// over all pods, so beyond it one last pass indexes them all.
	maxLabelKeys = 12
	// fewPods is a number of candidates not worth another index to narrow.
	fewPods = 256
)

// labelIndex finds pods by the label keys that selectors have asked about.
type labelIndex struct {
	keys []string
	all  bool
	pods cow.Sets[label, fwk.PodInfo]
}

func (x *labelIndex) clone() *labelIndex {
	return &labelIndex{slices.Clone(x.keys), x.all, x.pods.Clone()}
}

func (x *labelIndex) has(key string) bool { return x.all || slices.Contains(x.keys, key) }

func (x *labelIndex) update(pod fwk.PodInfo, delta int) {
	if !x.all {
		for _, key := range x.keys {
			x.updateKey(pod, key, delta)
		}
		return
	}
	x.updateKey(pod, namespaceKey, delta)
	for key, value := range pod.GetPod().Labels {
		x.pods.Update(label{key, value}, pod, delta)
	}
}

func (x *labelIndex) updateKey(pod fwk.PodInfo, key string, delta int) {
	if key == namespaceKey {
		x.pods.Update(label{key, pod.GetPod().Namespace}, pod, delta)
	} else if value, ok := pod.GetPod().Labels[key]; ok {
		x.pods.Update(label{key, value}, pod, delta)
	}
}

func (t *Table) indexKey(key string) {
	index := t.indexes.labels
	index.keys = append(index.keys, key)
	index.all = len(index.keys) > maxLabelKeys
	if index.all {
		for pod := range t.allPods {
			index.update(pod, +1)
		}
		return
	}
	var merging sync.Mutex
	parallel.Share(len(t.infos), nodesPerBatch, func(slots iter.Seq[int]) {
		byValue := t.groupPods(slots, key)
		merging.Lock()
		defer merging.Unlock()
		for value, pods := range byValue {
			index.pods.AddAll(label{key, value}, *pods)
		}
	})
}

// groupPods groups the pods of some nodes by their value for a key. Nearly all
// of its time is cache misses, so it takes each step for all of a node's pods
// before the next: misses that do not depend on each other overlap.
func (t *Table) groupPods(slots iter.Seq[int], key string) map[string]*[]fwk.PodInfo {
	type entry struct {
		pod    *v1.Pod
		labels map[string]string
		value  string
		found  bool
	}
	var entries []entry
	byValue := map[string]*[]fwk.PodInfo{}
	for slot := range slots {
		pods := t.infos[slot].Pods
		entries = entries[:0]
		for _, pod := range pods {
			entries = append(entries, entry{pod: pod.GetPod()})
		}
		for i := range entries {
			e := &entries[i]
			e.labels, e.value = e.pod.Labels, e.pod.Namespace
		}
		for i := range entries {
			entries[i].found = key == namespaceKey || len(entries[i].labels) > 0
		}
		for i := range entries {
			if e := &entries[i]; e.found && key != namespaceKey {
				e.value, e.found = e.labels[key]
			}
		}
		for i, e := range entries {
			if !e.found {
				continue
			}
			group := byValue[e.value]
			if group == nil {
				group = new([]fwk.PodInfo)
				byValue[e.value] = group
			}
			*group = append(*group, pods[i])
		}
	}
	return byValue
}

func (t *Table) allPods(yield func(fwk.PodInfo) bool) {
	for _, info := range t.infos {
		for _, pod := range info.Pods {
			if !yield(pod) {
				return
			}
		}
	}
}
