package snapshot

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	schedulingv1alpha3 "k8s.io/api/scheduling/v1alpha3"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/utils/ptr"

	"github.com/kube-whatif/whatif/internal/store"
)

type (
	podGroup       = schedulingv1beta1.PodGroup
	compositeGroup = schedulingv1alpha3.CompositePodGroup
)

// PodGroupOf returns the name of the PodGroup that a pod belongs to, or "".
func PodGroupOf(pod *v1.Pod) string {
	if pod.Spec.SchedulingGroup == nil {
		return ""
	}
	return ptr.Deref(pod.Spec.SchedulingGroup.PodGroupName, "")
}

var (
	// podsByGroup has each pod under its group, and again under the group's
	// scheduled pods, so that both can be counted at once.
	podsByGroup = store.NewIndex(func(pod *v1.Pod) []string {
		name := PodGroupOf(pod)
		if name == "" || Finished(pod) {
			return nil
		}
		group := groupKey(pod.Namespace, name)
		if pod.Spec.NodeName == "" {
			return []string{group}
		}
		return []string{group, group + scheduledSuffix}
	})
	groupsByParent = store.NewIndex(func(group *podGroup) []string {
		return parentKeys(group.Namespace, group.Spec.ParentCompositePodGroupName)
	})
	compositesByParent = store.NewIndex(func(group *compositeGroup) []string {
		return parentKeys(group.Namespace, group.Spec.ParentCompositePodGroupName)
	})
)

const scheduledSuffix = "/scheduled"

func groupKey(namespace, name string) string { return namespace + "/" + name }

func parentKeys(namespace string, parent *string) []string {
	if parent == nil {
		return nil
	}
	return []string{groupKey(namespace, *parent)}
}

// PodGroups lists the PodGroups for the scheduler.
func (s *Snapshot) PodGroups() fwk.PodGroupLister { return groupLister[*podGroup]{s, "podgroup"} }

// CompositePodGroups lists the CompositePodGroups for the scheduler.
func (s *Snapshot) CompositePodGroups() fwk.CompositePodGroupLister {
	return groupLister[*compositeGroup]{s, "compositepodgroup"}
}

type groupLister[T Object] struct {
	snapshot *Snapshot
	resource string
}

func (l groupLister[T]) Get(namespace, name string) (T, error) {
	group, ok := Get[T](l.snapshot, namespace, name)
	if !ok {
		return group, apierrors.NewNotFound(schedulingv1beta1.Resource(l.resource), name)
	}
	return group, nil
}

// PodGroupStates tells the scheduler where each group's pods are.
func (s *Snapshot) PodGroupStates() fwk.PodGroupStateLister { return groupStates{s} }

type groupStates struct{ snapshot *Snapshot }

func (l groupStates) Get(namespace, name string) (fwk.PodGroupState, error) {
	state := groupState{l.snapshot.store, groupKey(namespace, name)}
	if _, err := l.snapshot.PodGroups().Get(namespace, name); err != nil && state.AllPodsCount() == 0 {
		return nil, err
	}
	return state, nil
}

type groupState struct {
	store *store.Store
	key   string
}

func (g groupState) AllPods() sets.Set[types.UID] { return uids(podsByGroup.Find(g.store, g.key)) }
func (g groupState) AllPodsCount() int            { return podsByGroup.Count(g.store, g.key) }
func (g groupState) ScheduledPods() []*v1.Pod {
	return podsByGroup.Find(g.store, g.key+scheduledSuffix)
}
func (g groupState) ScheduledPodsCount() int {
	return podsByGroup.Count(g.store, g.key+scheduledSuffix)
}

func (g groupState) AssignedPods() sets.Set[types.UID] { return uids(g.ScheduledPods()) }

// AssumedPods is empty: in a snapshot a pod is bound as soon as it is placed.
func (g groupState) AssumedPods() sets.Set[types.UID] { return sets.New[types.UID]() }

func (g groupState) UnscheduledPods() map[string]*v1.Pod {
	pods := map[string]*v1.Pod{}
	for _, pod := range podsByGroup.Find(g.store, g.key) {
		if pod.Spec.NodeName == "" {
			pods[pod.Name] = pod
		}
	}
	return pods
}

func uids(pods []*v1.Pod) sets.Set[types.UID] {
	set := make(sets.Set[types.UID], len(pods))
	for _, pod := range pods {
		set.Insert(pod.UID)
	}
	return set
}

// CompositePodGroupStates tells the scheduler each composite group's children.
func (s *Snapshot) CompositePodGroupStates() fwk.CompositePodGroupStateLister {
	return compositeStates{s}
}

type compositeStates struct{ snapshot *Snapshot }

func (l compositeStates) Get(namespace, name string) (fwk.CompositePodGroupState, error) {
	var keys children
	for _, child := range groupsByParent.Find(l.snapshot.store, groupKey(namespace, name)) {
		keys = append(keys, fwk.PodGroupKey(namespace, child.Name))
	}
	for _, child := range compositesByParent.Find(l.snapshot.store, groupKey(namespace, name)) {
		keys = append(keys, fwk.CompositePodGroupKey(namespace, child.Name))
	}
	if _, err := l.snapshot.CompositePodGroups().Get(namespace, name); err != nil && len(keys) == 0 {
		return nil, err
	}
	return keys, nil
}

type children []fwk.EntityKey

func (c children) GetChildren() []fwk.EntityKey { return c }

// BuildHierarchySnapshotFromPod returns the snapshot itself, which nothing
// changes while a plugin runs.
func (s *Snapshot) BuildHierarchySnapshotFromPod(*v1.Pod) (fwk.PodGroupManager, error) { return s, nil }

// GetRootKeyForGroup follows a group's parents to the top. It returns false if
// one of them is missing.
func (s *Snapshot) GetRootKeyForGroup(key fwk.EntityKey) (fwk.EntityKey, bool, error) {
	// A chain with more links than there are groups must loop.
	for range 2 + s.store.Len(store.KindFor[*compositeGroup]()) {
		var parent *string
		switch key.Type {
		case fwk.PodGroupKeyType:
			group, ok := Get[*podGroup](s, key.Namespace, key.Name)
			if !ok {
				return fwk.EntityKey{}, false, nil
			}
			if utilfeature.DefaultFeatureGate.Enabled(features.CompositePodGroup) {
				parent = group.Spec.ParentCompositePodGroupName
			}
		case fwk.CompositePodGroupKeyType:
			group, ok := Get[*compositeGroup](s, key.Namespace, key.Name)
			if !ok {
				return fwk.EntityKey{}, false, nil
			}
			parent = group.Spec.ParentCompositePodGroupName
		default:
			return fwk.EntityKey{}, false, fmt.Errorf("%s is not a group", key)
		}
		if parent == nil {
			return key, true, nil
		}
		key = fwk.CompositePodGroupKey(key.Namespace, *parent)
	}
	return fwk.EntityKey{}, false, fmt.Errorf("%s is its own ancestor", key)
}
