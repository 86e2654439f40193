package framework

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/store"
)

// Preemption is the pods that must go for a pod to fit on a node.
type Preemption struct {
	Node    string
	Victims []*v1.Pod
}

var (
	budgetKind = store.KindFor[*policyv1.PodDisruptionBudget]()
	unhelpful  = fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "Preemption is not helpful for scheduling")
)

// Preempt returns the scheduler's choice of victims after Find has found no
// node, or nil if none would help. It evicts nobody.
func (c *Cycle) Preempt(search Search) (*Preemption, error) {
	plugin := c.profile.preemption
	statuses, err := c.statuses(search)
	if err != nil || plugin == nil || len(statuses) == 0 {
		return nil, err
	}
	nominated := unhelpful
	if slot, ok := c.f.nodes.Slot(c.pod.Status.NominatedNodeName); ok && statuses[slot] != nil {
		nominated = statuses[slot]
	}
	if ok, why := plugin.PodEligibleToPreemptOthers(c.ctx, c.pod, nominated); !ok {
		c.noPreemption = why
		return nil, nil
	}

	var hopeful []int
	failures, total := tally{}, 0
	for slot, status := range statuses {
		if status == nil {
			continue
		}
		if total++; status.Code() == fwk.Unschedulable {
			hopeful = append(hopeful, slot)
		}
	}
	failures[unhelpful] = total - len(hopeful)
	candidates, err := c.dryRun(hopeful, failures)
	if err != nil {
		return nil, err
	}
	if len(candidates) == 0 {
		c.noPreemption, c.hopeless = unavailable(total, failures.summary()), true
		return nil, nil
	}
	return c.choose(candidates), nil
}

// MayPreempt returns false if no pod on any node has a lower priority.
func (c *Cycle) MayPreempt() bool {
	return c.f.plain || c.f.nodes.LowestPriority() < corev1helpers.PodPriority(c.pod)
}

// Hopeless reports whether Preempt looked for victims and found none. The
// scheduler then takes the pod's nomination away.
func (c *Cycle) Hopeless() bool { return c.hopeless }

// dryRun tries evictions on nodes until it has as many candidates as the plugin
// wants. The scheduler starts at a random node; this starts at the cursor.
func (c *Cycle) dryRun(slots []int, failures tally) (candidates []*eviction, err error) {
	if len(slots) == 0 {
		return nil, nil
	}
	plugin, infos := c.profile.preemption, c.f.nodes.Infos()
	_, _, noVictims := plugin.SelectVictimsOnNode(c.ctx, c.state, c.pod, infos[slots[0]], nil, nil)
	if !c.MayPreempt() {
		failures[noVictims] = len(slots)
		return nil, nil
	}

	_, want := plugin.GetOffsetAndNumCandidates(int32(len(slots))) //nolint:gosec // a number of nodes
	start, _ := slices.BinarySearch(slots, c.f.nodes.Cursor)
	budgets := store.List[*policyv1.PodDisruptionBudget](c.f.store)
	known, harmless := c.knownEvictions(), false
	for _, slot := range slices.Concat(slots[start:], slots[:start]) {
		e := known[infos[slot]]
		if e == nil {
			if e, err = c.evict(infos[slot], budgets); err != nil {
				return nil, err
			}
			if known != nil {
				known[infos[slot]] = e
				c.profile.shapes.pages += len(e.ranked.Pods) // each weighs about as much
			}
		}
		if e.failure != nil {
			failures[e.failure]++
			continue
		}
		candidates = append(candidates, e)
		if harmless = harmless || e.ranked.NumPDBViolations == 0; harmless && len(candidates) >= int(want) {
			break
		}
	}
	return candidates, nil
}

// An eviction is the outcome of a dry run on one node.
type eviction struct {
	Preemption
	ranked  extenderv1.Victims // stand-ins for the victims, to choose by
	failure *fwk.Status
}

func (e *eviction) Name() string                 { return e.Node }
func (e *eviction) Victims() *extenderv1.Victims { return &e.ranked }
func (e *eviction) NumPodGroupDisruptions() int  { return 0 }

func (c *Cycle) evict(node *NodeInfo, budgets []*policyv1.PodDisruptionBudget) (*eviction, error) {
	plugin := c.profile.preemption
	possible, err := plugin.Evaluator.GetVictimsOnNode(c.ctx, node)
	if err != nil {
		return nil, err
	}
	victims, violations, status := plugin.SelectVictimsOnNode(c.ctx, c.state.Clone(), c.pod, node.Snapshot(), possible, budgets)
	if err := c.ctx.Err(); err != nil {
		return nil, err
	}
	e := &eviction{Preemption: Preemption{node.Node().Name, victims}}
	if !status.IsSuccess() {
		e.failure, err = outcome(status)
		return e, err
	}
	if len(victims) == 0 {
		e.failure = unhelpful
	}
	e.ranked.NumPDBViolations = int64(violations)
	for _, victim := range victims {
		e.ranked.Pods = append(e.ranked.Pods, &v1.Pod{
			Spec:   v1.PodSpec{Priority: victim.Spec.Priority},
			Status: v1.PodStatus{StartTime: new(metav1.Time)},
		})
	}
	return e, nil
}

// evictions remembers a shape's dry runs, for one priority and set of budgets.
type evictions struct {
	priority int32
	budgets  uint64
	byNode   map[*NodeInfo]*eviction
}

// knownEvictions returns the dry runs that still hold, or nil if a dry run
// depends on more than its node: through a filter that is not local, a nominated
// pod, or a victim's group.
func (c *Cycle) knownEvictions() map[*NodeInfo]*eviction {
	if c.verdicts == nil || c.local < len(c.filters) || c.nominees || gangsEnabled() {
		return nil
	}
	e, priority, budgets := &c.shape.evictions, corev1helpers.PodPriority(c.pod), c.f.store.Version(budgetKind)
	if e.byNode == nil || e.priority != priority || e.budgets != budgets || len(e.byNode) > 2*c.f.nodes.Len() {
		*e = evictions{priority, budgets, map[*NodeInfo]*eviction{}}
	}
	return e.byNode
}

// Evict carries out a preemption: the victims go, and lesser pods that were
// nominated to the node lose their place.
func (f *Framework) Evict(preemptor *v1.Pod, p *Preemption) error {
	victims := make([]runtime.Object, len(p.Victims))
	for i, victim := range p.Victims {
		victims[i] = victim
	}
	if err := f.snapshot.Remove(victims...); err != nil {
		return err
	}
	for _, nominee := range f.nominated(p.Node) {
		if corev1helpers.PodPriority(nominee) < corev1helpers.PodPriority(preemptor) {
			f.Nominate(nominee, "")
		}
	}
	return nil
}
