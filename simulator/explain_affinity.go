package simulator

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	fwk "k8s.io/kube-scheduler/framework"
	schedframework "k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"

	"github.com/kube-whatif/whatif/snapshot"
)

// A neighborhood is the pods that matter to an affinity term, by the value of
// its topology key on their nodes.
type neighborhood struct {
	term  fwk.AffinityTerm
	pods  map[string][]string
	named map[string]string // the same in words, made once for all of a domain's nodes
}

func newNeighborhood(term fwk.AffinityTerm) neighborhood {
	return neighborhood{term, map[string][]string{}, map[string]string{}}
}

func (n neighborhood) add(pod *v1.Pod, node *v1.Node) {
	if domain, ok := node.Labels[n.term.TopologyKey]; ok {
		n.pods[domain] = append(n.pods[domain], keyOf(pod).String())
	}
}

func (n neighborhood) in(domain string) string {
	if n.named[domain] == "" {
		n.named[domain] = nameSome(n.pods[domain])
	}
	return n.named[domain]
}

func (a *annotator) affinity(node *v1.Node, reason string) (details []string) {
	if a.neighbors == nil {
		a.findNeighbors()
	}
	for _, n := range a.neighbors[reason] {
		key := n.term.TopologyKey
		domain, labelled := node.Labels[key]
		switch found := labelled && len(n.pods[domain]) > 0; {
		case reason == interpodaffinity.ErrReasonAffinityRulesNotMatch && !labelled:
			details = append(details, "the node has no label "+key)
		case reason == interpodaffinity.ErrReasonAffinityRulesNotMatch && !found:
			details = append(details, fmt.Sprintf("needs a pod with %s in %s=%s", n.term.Selector, key, domain))
		case reason == interpodaffinity.ErrReasonAntiAffinityRulesNotMatch && found:
			details = append(details, fmt.Sprintf("avoids %s in %s=%s", n.in(domain), key, domain))
		case reason == interpodaffinity.ErrReasonExistingAntiAffinityRulesNotMatch && found:
			details = append(details, fmt.Sprintf("is kept out of %s=%s by %s", key, domain, n.in(domain)))
		}
	}
	return details
}

func (a *annotator) findNeighbors() {
	own, _ := schedframework.NewPodInfo(a.pod) // the plugin has parsed the same terms
	var wanted, avoided []neighborhood
	for _, term := range own.RequiredAffinityTerms {
		wanted = append(wanted, newNeighborhood(term))
	}
	for _, term := range own.RequiredAntiAffinityTerms {
		avoided = append(avoided, newNeighborhood(term))
	}
	namespaces := map[string]labels.Set{}
	for _, namespace := range snapshot.List[*v1.Namespace](a.snapshot) {
		namespaces[namespace.Name] = namespace.Labels
	}
	hostile := map[string]neighborhood{} // by topology key
	for _, node := range a.snapshot.Nodes() {
		node, _ := a.withNominees(node)
		for _, info := range node.Pods {
			other := info.GetPod()
			for _, terms := range [...][]neighborhood{wanted, avoided} {
				for _, n := range terms {
					if n.term.Matches(other, namespaces[other.Namespace]) {
						n.add(other, node.Node())
					}
				}
			}
			for _, term := range info.GetRequiredAntiAffinityTerms() {
				if !term.Matches(a.pod, namespaces[a.pod.Namespace]) {
					continue
				}
				if _, ok := hostile[term.TopologyKey]; !ok {
					hostile[term.TopologyKey] = newNeighborhood(term)
				}
				hostile[term.TopologyKey].add(other, node.Node())
			}
		}
	}
	var repelling []neighborhood
	for _, key := range slices.Sorted(maps.Keys(hostile)) {
		repelling = append(repelling, hostile[key])
	}
	a.neighbors = map[string][]neighborhood{
		interpodaffinity.ErrReasonAffinityRulesNotMatch:             wanted,
		interpodaffinity.ErrReasonAntiAffinityRulesNotMatch:         avoided,
		interpodaffinity.ErrReasonExistingAntiAffinityRulesNotMatch: repelling,
	}
}
