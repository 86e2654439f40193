package framework

import (
	"iter"
	"slices"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/snapshot"
)

// A thinNode is a node with only some of its pods. A plugin that sums over the
// pods which match a selector gets the same sum from any superset of them.
type thinNode struct {
	*NodeInfo
	pods []fwk.PodInfo
}

func (n *thinNode) GetPods() []fwk.PodInfo                         { return n.pods }
func (n *thinNode) GetPodsWithAffinity() []fwk.PodInfo             { return n.pods }
func (n *thinNode) GetPodsWithRequiredAntiAffinity() []fwk.PodInfo { return n.pods }

// An excerpt is a set of pods, as thin nodes. The zero value is empty.
type excerpt struct {
	list   []fwk.NodeInfo
	byName map[string]*thinNode
	pods   int
}

func (e *excerpt) add(table *nodes.Table, pods iter.Seq[fwk.PodInfo]) {
	for pod := range pods {
		name := pod.GetPod().Spec.NodeName
		node := e.byName[name]
		if node == nil {
			if e.byName == nil {
				e.byName = map[string]*thinNode{}
			}
			node = &thinNode{NodeInfo: table.Get(name)}
			e.byName[name], e.list = node, append(e.list, node)
		}
		if !slices.Contains(node.pods, pod) {
			node.pods = append(node.pods, pod)
			e.pods++
		}
	}
}

// excerptLister answers for every list of nodes with the same excerpt.
type excerptLister struct {
	*snapshot.Snapshot
	fwk.NodeInfoLister
	list []fwk.NodeInfo
}

func newExcerptLister(f *Framework) *excerptLister {
	return &excerptLister{Snapshot: f.snapshot, NodeInfoLister: f.nodes.Lister()}
}

func (l *excerptLister) NodeInfos() fwk.NodeInfoLister                     { return l }
func (l *excerptLister) List() ([]fwk.NodeInfo, error)                     { return l.list, nil }
func (l *excerptLister) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) { return l.list, nil }

func (l *excerptLister) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	return l.list, nil
}
