// Package nodes keeps the scheduler's NodeInfo for each node, and the indexes
// that find the pods which can matter to a decision.
package nodes

import (
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/cow"
	"github.com/kube-whatif/whatif/internal/store"
)

// Info is the scheduler's account of a node. Once in a Table it never changes:
// a write replaces it.
type Info = framework.NodeInfo

// PageSize is the number of slots that share a stamp.
const PageSize = 64

// Table holds nodes in dense slots. Reads and Clone may run concurrently; a
// write must run alone. Every write is recorded in the journal.
type Table struct {
	// Cursor is the slot where the next rotating search starts.
	Cursor int
	// Wrap, if set, turns each new PodInfo into the type that is stored.
	Wrap func(*framework.PodInfo) fwk.PodInfo

	journal     *store.Journal
	infos       []*Info
	generations []int64  // of infos, packed so that a scan stays in cache
	stamps      []uint64 // of each page; never reused
	clock       uint64
	slots       cow.Map[string, int]
	strays      cow.Sets[string, *v1.Pod] // bound to a node that is not here
	podInfos    PodInfos
	log         eventLog

	mu      sync.Mutex // guards the building of what follows
	indexes indexes
	lister  *Lister
}

// New returns an empty table that records its writes in journal.
func New(journal *store.Journal) *Table { return &Table{journal: journal} }

// Clone returns an independent table in O(nodes).
func (t *Table) Clone(journal *store.Journal) *Table {
	t.mu.Lock()
	defer t.mu.Unlock()
	return &Table{
		Cursor:      t.Cursor,
		Wrap:        t.Wrap,
		journal:     journal,
		infos:       slices.Clone(t.infos),
		generations: slices.Clone(t.generations),
		stamps:      slices.Clone(t.stamps),
		clock:       t.clock,
		slots:       t.slots.Clone(),
		strays:      t.strays.Clone(),
		indexes:     t.indexes.clone(),
	}
}

// Len returns the number of nodes.
func (t *Table) Len() int { return len(t.infos) }

// Infos returns the nodes by slot. It is valid until the next write.
func (t *Table) Infos() []*Info { return t.infos }

// Generations returns each slot's generation, which identifies its Info
// throughout the process. It is valid until the next write.
func (t *Table) Generations() []int64 { return t.generations }

// Stamp changes whenever a slot of the page does.
func (t *Table) Stamp(page int) uint64 { return t.stamps[page] }

// Version changes whenever any slot does.
func (t *Table) Version() uint64 { return t.clock }

// Slot returns the slot of a node.
func (t *Table) Slot(name string) (int, bool) { return t.slots.Get(name) }

// Get returns a node, or nil.
func (t *Table) Get(name string) *Info {
	if slot, ok := t.slots.Get(name); ok {
		return t.infos[slot]
	}
	return nil
}

// PodInfo returns the scheduler's account of a pod. It counts as a write.
func (t *Table) PodInfo(pod *v1.Pod) fwk.PodInfo { return t.wrap(t.podInfos.For(pod)) }

func (t *Table) wrap(info *framework.PodInfo) fwk.PodInfo {
	if t.Wrap != nil {
		return t.Wrap(info)
	}
	return info
}

// SetNode adds or updates a node. A new node takes the last slot, and the pods
// that were bound to it.
func (t *Table) SetNode(node *v1.Node) {
	if slot, ok := t.slots.Get(node.Name); ok {
		updated := *t.infos[slot]
		updated.SetNode(node)
		t.write(slot, Event{Old: t.infos[slot], New: &updated})
		return
	}
	info := newInfo(node)
	for _, pod := range slices.SortedFunc(t.strays.Members(node.Name), store.Compare) {
		t.updateStrays(pod, -1)
		info.AddPodInfo(t.PodInfo(pod))
	}
	t.write(len(t.infos), Event{New: info})
}

// RemoveNode removes a node. The last node takes its slot. Its pods wait for
// it to come back.
func (t *Table) RemoveNode(name string) {
	slot, _ := t.slots.Get(name)
	info := t.infos[slot]
	for _, pod := range info.Pods {
		t.updateStrays(pod.GetPod(), +1)
	}
	t.write(slot, Event{Old: info})
}

// AddPod counts a pod on the node that it is bound to.
func (t *Table) AddPod(pod *v1.Pod) {
	slot, ok := t.slots.Get(pod.Spec.NodeName)
	if !ok {
		t.updateStrays(pod, +1)
		return
	}
	t.AddPodInfo(slot, t.PodInfo(pod))
}

// AddPodInfo counts a pod that is bound to the node in slot. Its name and UID
// need not be unique.
func (t *Table) AddPodInfo(slot int, added fwk.PodInfo) { t.addPodInfos(slot, added) }

// AddReplicas counts, in one write, pods that are bound to the node in slot and
// have the same namespace, requests, affinity, ports and claims.
func (t *Table) AddReplicas(slot int, pods []v1.Pod) {
	infos := slices.Repeat([]framework.PodInfo{*t.podInfos.For(&pods[0])}, len(pods))
	added := make([]fwk.PodInfo, len(pods))
	for i := range pods {
		infos[i].Pod = &pods[i]
		added[i] = t.wrap(&infos[i])
	}
	t.addPodInfos(slot, added...)
}

func (t *Table) addPodInfos(slot int, added ...fwk.PodInfo) {
	old := t.infos[slot]
	updated := withReplicas(old, added)
	t.write(slot, Event{Old: old, New: updated, Pods: updated.Pods[len(old.Pods):], Delta: +1})
}

// RemovePod stops counting a pod that was added.
func (t *Table) RemovePod(pod *v1.Pod) {
	slot, ok := t.slots.Get(pod.Spec.NodeName)
	if !ok {
		t.updateStrays(pod, -1)
		return
	}
	old := t.infos[slot]
	i := slices.IndexFunc(old.Pods, func(p fwk.PodInfo) bool { return p.GetPod() == pod })
	t.write(slot, Event{Old: old, New: withoutPod(old, old.Pods[i]), Pods: old.Pods[i : i+1], Delta: -1})
}

func (t *Table) updateStrays(pod *v1.Pod, delta int) {
	t.strays.Update(pod.Spec.NodeName, pod, delta)
	t.journal.OnRollback(func() { t.strays.Update(pod.Spec.NodeName, pod, -delta) })
}

func (t *Table) write(slot int, event Event) {
	t.apply(slot, event)
	if t.journal.Recording() {
		t.journal.OnRollback(func() { t.apply(slot, event.inverse()) })
	}
}

// apply makes an event happen at slot. Removal moves the last node into the
// slot and insertion moves it back out, so that each undoes the other.
func (t *Table) apply(slot int, event Event) {
	switch last := len(t.infos) - 1; {
	case event.Old == nil:
		t.resize(last + 2)
		if slot <= last {
			t.move(last+1, t.infos[slot])
		}
		t.move(slot, event.New)
	case event.New == nil:
		t.move(slot, t.infos[last])
		t.slots.Delete(event.Old.Node().Name)
		t.resize(last)
	default:
		t.put(slot, event.New)
	}
	t.indexes.apply(event)
	t.log.append(event)
}

func (t *Table) move(slot int, info *Info) {
	t.slots.Set(info.Node().Name, slot)
	t.put(slot, info)
}

func (t *Table) put(slot int, info *Info) {
	t.clock++
	t.infos[slot], t.generations[slot], t.stamps[slot/PageSize] = info, info.Generation, t.clock
}

func (t *Table) resize(n int) {
	t.infos = resized(t.infos, n)
	t.generations = resized(t.generations, n)
	t.stamps = resized(t.stamps, (n+PageSize-1)/PageSize)
}

func resized[T any](s []T, n int) []T {
	if n < len(s) {
		return slices.Delete(s, n, len(s))
	}
	return append(s, make([]T, n-len(s))...)
}
