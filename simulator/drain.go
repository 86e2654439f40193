package simulator

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// DrainOptions are those of kubectl drain, and one more.
type DrainOptions struct {
	// Force deletes pods that have no controller. They do not come back.
	Force bool
	// DeleteEmptyDirData evicts pods that have emptyDir volumes.
	DeleteEmptyDirData bool
	// Lost asks what happens if the nodes vanish at once, as in a zone outage.
	// Nothing then holds a pod back, and the nodes are no spread domain.
	Lost     bool
	Progress Progress
}

// Move is what becomes of a pod whose node goes.
type Move struct {
	// Pod is the pod as it is now.
	Pod *v1.Pod
	// Node is where its replacement lands.
	Node string
	// Blocked is why it cannot be evicted, or why its replacement has no node.
	Blocked *Rejection
	// Deleted says that it has no controller, and is gone for good.
	Deleted bool
}

// DrainPlan is the outcome of draining nodes.
type DrainPlan struct {
	// Pods are those to evict, by node, namespace and name.
	Pods []Move
	// Changes carry the drain out and remove the nodes: pass them to
	// Snapshot.Apply. There are none for a drain that is blocked, except that
	// lost nodes go whatever becomes of their pods.
	Changes []snapshot.Change
}

// Blocked returns the pods that stand in the way.
func (p *DrainPlan) Blocked() []Move {
	return slices.DeleteFunc(slices.Clone(p.Pods), func(m Move) bool { return m.Blocked == nil })
}

// Drainable reports whether the nodes can go.
func (p *DrainPlan) Drainable() bool { return len(p.Blocked()) == 0 }

// Drain works out kubectl drain --ignore-daemonsets on some nodes together. They
// are cordoned, their pods are evicted as fast as disruption budgets allow, and
// the replacements are scheduled, without preemption.
func (s *Simulator) Drain(ctx context.Context, nodes []string, options DrainOptions) (*DrainPlan, error) {
	nodes = sets.List(sets.New(nodes...))
	fork := s.snapshot.Fork()
	defer fork.Revert()
	m := s.newMover()
	var evictions []*eviction
	for _, node := range nodes {
		if err := m.cordon(node); err != nil {
			return nil, err
		}
		for _, pod := range s.evictable(node) {
			evictions = append(evictions, m.consider(pod, options))
		}
	}
	blockOverBudget(evictions)

	o := placeOptions{noPreemption: true, progress: options.Progress}
	queued := evictions
	if options.Lost {
		// All go at once, and each controller makes its replacements together.
		queued = slices.SortedFunc(slices.Values(evictions), func(a, b *eviction) int { return store.Compare(a.Pod, b.Pod) })
	}
	if err := m.moveInWaves(ctx, queued, options.Lost, &o); err != nil {
		return nil, err
	}
	plan := &DrainPlan{Pods: make([]Move, len(evictions))}
	for i, e := range evictions {
		plan.Pods[i] = e.Move
	}
	if plan.Drainable() || options.Lost {
		if err := m.removeNodes(); err != nil {
			return nil, err
		}
		plan.Changes = fork.Changes()
	}
	return plan, nil
}

// evictable returns the pods that a drain must move.
func (s *Simulator) evictable(node string) []*v1.Pod {
	return slices.DeleteFunc(s.snapshot.PodsOn(node), skipped)
}

// skipped reports whether a drain leaves a pod alone.
func skipped(pod *v1.Pod) bool { return ending(pod) || partOfNode(pod) }

func ending(pod *v1.Pod) bool { return snapshot.Finished(pod) || pod.DeletionTimestamp != nil }

func partOfNode(pod *v1.Pod) bool {
	_, mirror := pod.Annotations[v1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOfNoCopy(pod)
	return mirror || owner != nil && owner.Kind == "DaemonSet"
}

func (m *mover) consider(pod *v1.Pod, options DrainOptions) *eviction {
	e := &eviction{Move: Move{Pod: pod, Deleted: metav1.GetControllerOfNoCopy(pod) == nil}}
	if options.Lost {
		return e
	}
	var refusal string
	if volume := emptyDirOf(pod, nil); volume != "" && !options.DeleteEmptyDirData {
		refusal = fmt.Sprintf("its emptyDir volume %s would be lost (--delete-emptydir-data allows that)", volume)
	} else if e.Deleted && !options.Force {
		refusal = "it has no controller to replace it (--force deletes it)"
	} else {
		refusal = m.budgets.charge(e)
	}
	e.block(refusal)
	return e
}

// emptyDirOf returns the name of an emptyDir volume that is not expendable.
func emptyDirOf(pod *v1.Pod, expendable []string) string {
	for i := range pod.Spec.Volumes {
		if volume := &pod.Spec.Volumes[i]; volume.EmptyDir != nil && !slices.Contains(expendable, volume.Name) {
			return volume.Name
		}
	}
	return ""
}
