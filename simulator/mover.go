package simulator

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

// A mover takes pods off nodes, and places their replacements elsewhere.
type mover struct {
	*Simulator
	factory *workload.Factory
	budgets budgets
	leaving sets.Set[string] // the nodes
}

// An eviction is a Move in the making.
type eviction struct {
	Move
	budget      *budget // that it draws on until its replacement runs
	heals       *budget // that gains a healthy pod when its replacement runs
	replacement workload.Made
	hint        string // a node to try first
	held        bool   // by its budget, behind a pod that found no node
}

func (e *eviction) block(why string) {
	if why != "" {
		e.Blocked, e.Node, e.Deleted = &Rejection{Message: why}, "", false
	}
}

func (s *Simulator) newMover() *mover {
	return &mover{Simulator: s, factory: workload.NewFactory(s.snapshot), budgets: s.budgets(), leaving: sets.New[string]()}
}

var cordonTaint = v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule}

func (m *mover) cordon(name string) error {
	info := m.snapshot.Node(name)
	if info == nil {
		return fmt.Errorf("node %s: %w", name, snapshot.ErrNotFound)
	}
	m.leaving.Insert(name)
	m.store.OnRollback(func() { m.leaving.Delete(name) })
	node := *info.Node()
	node.Spec.Unschedulable = true
	if !slices.ContainsFunc(node.Spec.Taints, func(taint v1.Taint) bool { return taint.MatchTaint(&cordonTaint) }) {
		node.Spec.Taints = append(slices.Clip(node.Spec.Taints), cordonTaint)
	}
	return m.snapshot.Update(&node)
}

func (m *mover) removeNodes() error {
	for _, name := range sets.List(m.leaving) {
		if info := m.snapshot.Node(name); info != nil {
			if err := m.snapshot.Remove(info.Node()); err != nil {
				return err
			}
		}
	}
	return nil
}

// evict removes a pod, and makes what its replacement needs.
func (m *mover) evict(e *eviction) (err error) {
	if !e.Deleted {
		if e.replacement, err = m.factory.Replace(e.Pod); err != nil {
			return err
		}
		if refusal := e.replacement.Refusal; refusal != "" {
			e.block("its replacement would be refused: " + refusal)
			return nil
		}
		if node := e.replacement.Pod.Spec.NodeName; m.leaving.Has(node) {
			e.block("its template names node " + node)
			return nil
		}
	}
	if err := m.snapshot.Remove(e.Pod); err != nil {
		return err
	}
	return m.snapshot.Put(e.replacement.Objects...)
}

// elsewhere keeps pods that tolerate a cordon off the nodes that are leaving.
// For the others the scheduler does that itself, and says so in its message.
func (m *mover) elsewhere(search framework.Search, pods ...*v1.Pod) framework.Search {
	if slices.ContainsFunc(pods, func(pod *v1.Pod) bool {
		return corev1helpers.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, &cordonTaint, true)
	}) {
		search.Accept = func(node *framework.NodeInfo) bool { return !m.leaving.Has(node.Node().Name) }
	}
	return search
}

// moveInWaves evicts as many pods as the budgets allow, and schedules their
// replacements. Each that gets a node makes room in its budget for the next wave.
func (m *mover) moveInWaves(ctx context.Context, evictions []*eviction, lost bool, o *placeOptions) (err error) {
	waiting := slices.DeleteFunc(slices.Clone(evictions), func(e *eviction) bool { return e.Blocked != nil })
	var homeless []*eviction
	drawn, options := map[*budget]int{}, *o
	for progress := true; progress; {
		var held []*eviction
		for _, e := range waiting {
			if e.budget != nil && drawn[e.budget] >= e.budget.allowed {
				held = append(held, e)
				continue
			}
			if err := m.evict(e); err != nil {
				return err
			}
			if e.Blocked != nil {
				continue
			}
			if drawn[e.budget]++; !e.Deleted {
				homeless = append(homeless, e)
			}
		}
		progress, waiting = len(held) < len(waiting) && len(held) > 0, held
		if lost {
			if err := m.removeNodes(); err != nil {
				return err
			}
		}
		if err := m.rehouse(ctx, homeless, &options); err != nil {
			return err
		}
		options.ignorePending = true // they have had their turn, and no wave frees room
		homeless = slices.DeleteFunc(homeless, func(e *eviction) bool {
			if e.Node != "" {
				drawn[e.budget]--
				drawn[e.heals]--
			}
			return e.Node != ""
		})
	}
	for _, e := range waiting {
		e.held = true
		e.block(e.budget.refusal() + " while an earlier pod has no replacement running")
	}
	return nil
}

// rehouse schedules replacements, beside the pods that are pending anyway.
func (m *mover) rehouse(ctx context.Context, evictions []*eviction, o *placeOptions) error {
	pods := make([]*v1.Pod, len(evictions))
	for i, e := range evictions {
		pods[i] = e.replacement.Pod
	}
	all, err := m.withPending(pods, o.ignorePending)
	if err != nil {
		return err
	}
	q, err := m.newQueue(all, len(pods))
	if err != nil {
		return err
	}
	q.hints = make([]string, len(all))
	for i, e := range evictions {
		q.hints[i] = e.hint
	}
	options := *o
	options.search = m.elsewhere(o.search, all...)
	result, err := q.run(ctx, &options)
	if err != nil {
		return err
	}
	for i, e := range evictions {
		e.Node, e.Blocked = result.Pods[i].Node, result.Pods[i].Rejection
	}
	return nil
}
