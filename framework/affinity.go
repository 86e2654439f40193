package framework

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/internal/store"
)

var namespaceKind = store.KindFor[*v1.Namespace]()

// affinity is the shortcut for InterPodAffinity. The plugin sees only the pods
// that the pod's terms may match and the pods whose terms may match it. Its
// state is plain counters, so its own AddPod and RemovePod then keep it exact.
type affinity struct {
	f       *Framework
	plugin  *interpodaffinity.InterPodAffinity
	index   int // of the plugin
	lister  *excerptLister
	classes memo.Cache[affinityClass]
	weights memo.Cache[affinityWeights]
	latest  *state // of the pods that came after the cycle's weights, or nil
}

// An affinityClass is the pods that no required term tells apart.
type affinityClass struct {
	follower
	pod    *v1.Pod // with nothing but what the key holds
	state  *state
	status *fwk.Status
}

func newAffinity(f *Framework, h *handle) *affinity {
	a := &affinity{f: f, classes: memo.Cache[affinityClass]{Limit: 1024}, weights: memo.Cache[affinityWeights]{Limit: 128}}
	// With this gate the plugin compares the lengths of its lists.
	if !utilfeature.DefaultFeatureGate.Enabled(features.InterPodAffinityHostnameFastPath) {
		a.lister = newExcerptLister(f)
		h.lister = a.lister
	}
	return a
}

func (a *affinity) attach(pl *plugin) {
	if a.lister != nil {
		a.plugin, a.index = pl.instance.(*interpodaffinity.InterPodAffinity), pl.index
		pl.preFilter, pl.preScore, pl.score = a.preFilter, a.preScore, a.score
	}
}

func hasPodAffinity(pod *v1.Pod) bool {
	affinity := pod.Spec.Affinity
	return affinity != nil && (affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil)
}

func (a *affinity) requiredTerms(pod *v1.Pod) []fwk.AffinityTerm {
	if !hasPodAffinity(pod) {
		return nil
	}
	info := a.f.nodes.PodInfo(pod)
	return slices.Concat(info.GetRequiredAffinityTerms(), info.GetRequiredAntiAffinityTerms())
}

// mayConcern reports whether the pod has terms, or a term with this effect may match it.
func (a *affinity) mayConcern(effect nodes.Effect, pod *v1.Pod) bool {
	for range a.f.nodes.TermOwners(effect, pod) {
		return true
	}
	return hasPodAffinity(pod)
}

func (a *affinity) preFilter(c *Cycle) (*fwk.PreFilterResult, *fwk.Status) {
	if c.shape == nil {
		return a.afresh(c)
	}
	if !a.mayConcern(nodes.Repels, c.pod) {
		// It would be shown no term and no pod, so it says what it said before.
		return c.shape.preFilter[a.index].do(c, a.afresh)
	}
	terms := a.requiredTerms(c.pod)
	class := a.classOf(c, terms)
	// What outlives the cycle must not be cut short with it.
	ctx := context.WithoutCancel(c.ctx)
	if events, ok := class.catchUp(a.f.nodes); !ok || !a.follow(ctx, class, events, len(terms) > 0) {
		class.state = &state{}
		class.cost, class.status = a.sum(ctx, class.state, class.pod, terms)
	}
	c.state.replay(class.state.entries)
	return nil, class.status
}

func (a *affinity) afresh(c *Cycle) (*fwk.PreFilterResult, *fwk.Status) {
	_, status := a.sum(c.ctx, c.state, c.pod, a.requiredTerms(c.pod))
	return nil, status
}

// sum runs PreFilter on the pods that can matter, and returns their number.
func (a *affinity) sum(ctx context.Context, state *state, pod *v1.Pod, terms []fwk.AffinityTerm) (int, *fwk.Status) {
	var matches, owners excerpt
	for _, term := range terms {
		a.addMatches(&matches, term)
	}
	owners.add(a.f.nodes, a.f.nodes.TermOwners(nodes.Repels, pod))
	a.lister.list = owners.list
	_, status := a.plugin.PreFilter(ctx, state, pod, matches.list)
	return matches.pods + owners.pods, status
}

func (a *affinity) addMatches(e *excerpt, term fwk.AffinityTerm) {
	e.add(a.f.nodes, a.f.nodes.Candidates(term.Selector, nodes.NamespacesOf(term)))
}

// follow feeds events to a class's state. It returns false if the plugin might
// now decide otherwise about skipping, which for a pod with no terms of its own
// depends on other pods' terms.
func (a *affinity) follow(ctx context.Context, class *affinityClass, events []nodes.Event, hasTerms bool) (ok bool) {
	ok = class.status.IsSuccess() || class.status.IsSkip()
	for _, event := range events {
		event.EachPod(func(node *NodeInfo, pod fwk.PodInfo, delta int) {
			switch {
			case !ok:
			case !hasTerms:
				ok = len(pod.GetRequiredAntiAffinityTerms()) == 0
			case delta > 0:
				ok = a.plugin.AddPod(ctx, class.state, class.pod, pod, node).IsSuccess()
			default:
				ok = a.plugin.RemovePod(ctx, class.state, class.pod, pod, node).IsSuccess()
			}
		})
	}
	return ok
}

// classOf leaves out the labels that no term reads, so that the pods of a
// StatefulSet are one class. Nominated pods' terms are in no index, so while
// there are any, all labels count.
func (a *affinity) classOf(c *Cycle, terms []fwk.AffinityTerm) *affinityClass {
	a.classes.Follow(a.f.store.Version(namespaceKind))
	bare := a.writeClass(c.pod, func(key string) bool {
		return c.nominees || a.f.nodes.TermsRead(nodes.Repels, key) || slices.ContainsFunc(terms, func(t fwk.AffinityTerm) bool { return reads(t, key) })
	})
	class, found := a.classes.Get(&a.f.key)
	if !found {
		class.pod = bare.pod()
	}
	return class
}

// A barePod is all that the plugin reads of a pod.
type barePod struct {
	namespace string
	labels    map[string]string
	affinity  v1.Affinity
}

func (b *barePod) pod() *v1.Pod {
	pod := &v1.Pod{Spec: v1.PodSpec{Affinity: &b.affinity}}
	pod.Namespace, pod.Labels = b.namespace, b.labels
	return pod
}

// writeClass writes into the framework's scratch key a pod with the labels that are read.
func (a *affinity) writeClass(pod *v1.Pod, read func(key string) bool) *barePod {
	bare := &barePod{namespace: pod.Namespace, labels: map[string]string{}}
	for key, value := range pod.Labels {
		if read(key) {
			bare.labels[key] = value
		}
	}
	if hasPodAffinity(pod) {
		bare.affinity.PodAffinity, bare.affinity.PodAntiAffinity = pod.Spec.Affinity.PodAffinity, pod.Spec.Affinity.PodAntiAffinity
	}
	key := &a.f.key
	key.Reset()
	key.String(bare.namespace)
	key.Labels(bare.labels)
	key.Message(&bare.affinity)
	return bare
}

func reads(term fwk.AffinityTerm, key string) bool {
	requirements, _ := term.Selector.Requirements()
	for i := range requirements {
		if requirements[i].Key() == key {
			return true
		}
	}
	return false
}
