package nodes

import (
	"cmp"
	"iter"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	nodeutil "k8s.io/component-helpers/node/topology"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/parallel"
)

// nodesPerBatch is the fewest nodes that are worth a goroutine.
const nodesPerBatch = 32

// Load fills an empty table on all cores. It is not journalled.
func (t *Table) Load(nodes []*v1.Node, pods []*v1.Pod) {
	t.resize(len(nodes))
	t.slots.Grow(len(nodes))
	for slot, node := range nodes {
		t.slots.Set(node.Name, slot)
	}
	podsOn := make([][]*v1.Pod, len(nodes))
	for _, pod := range pods {
		if slot, ok := t.slots.Get(pod.Spec.NodeName); ok {
			podsOn[slot] = append(podsOn[slot], pod)
		} else {
			t.strays.Add(pod.Spec.NodeName, pod)
		}
	}

	t.Fill(nodes, podsOn)
}

// Fill builds every slot anew on all cores, from its node and that node's pods.
// The nodes must be in the slots that they have. It is not journalled.
func (t *Table) Fill(nodes []*v1.Node, podsOn [][]*v1.Pod) {
	parallel.Share(len(nodes), nodesPerBatch, func(slots iter.Seq[int]) {
		// This cache ends with the load, so it can hold every workload of a large cluster.
		podInfos := PodInfos{templates: memo.Cache[framework.PodInfo]{Limit: math.MaxInt}}
		var infos []fwk.PodInfo
		for slot := range slots {
			infos = infos[:0]
			for _, pod := range podsOn[slot] {
				infos = append(infos, t.wrap(podInfos.For(pod)))
			}
			t.infos[slot] = newInfo(nodes[slot], infos...)
		}
	})
	for slot, info := range t.infos {
		t.put(slot, info)
	}
	t.indexes = indexes{}
	t.termIndex() // every question needs it
	t.log.skip()
}

// Sort puts the nodes in an order that does not depend on their history, and
// rewinds the cursor. As in the scheduler, zones take turns, so that a search
// which stops early has seen them all.
func (t *Table) Sort() {
	type ranked struct {
		info *Info
		zone string
		turn int
	}
	order := make([]ranked, len(t.infos))
	for i, info := range t.infos {
		order[i] = ranked{info: info, zone: nodeutil.GetZoneKey(info.Node())}
	}
	slices.SortFunc(order, func(a, b ranked) int { return cmp.Compare(a.info.Node().Name, b.info.Node().Name) })
	turns := map[string]int{}
	for i := range order {
		order[i].turn = turns[order[i].zone]
		turns[order[i].zone]++
	}
	slices.SortFunc(order, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(a.turn, b.turn), cmp.Compare(a.zone, b.zone))
	})

	sorted := make([]*Info, len(order))
	for i := range order {
		sorted[i] = order[i].info
	}
	if t.journal.Recording() {
		before := slices.Clone(t.infos)
		t.journal.OnRollback(func() { t.arrange(before) })
	}
	t.arrange(sorted)
	t.Cursor = 0
}

func (t *Table) arrange(infos []*Info) {
	for slot, info := range infos {
		if t.infos[slot] != info {
			t.move(slot, info)
		}
	}
}
