package simulator

import (
	"context"
	"maps"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
	"github.com/kube-whatif/whatif/internal/nodes"
	"github.com/kube-whatif/whatif/snapshot"
)

// A demand is pods that are alike enough to plan for together. Its numbers only
// guide the search: every placement is decided by the plugins.
type demand struct {
	pods     []int // by index in the queue
	next     int   // pods[next:] have no node yet
	from     int   // the slots before this have no room for them
	priority int32
	request  amounts
	// relational pods can come to fit on a node because of pods on other nodes.
	relational bool
	zones      int // about how many they are spread over, or 0

	suits []bool  // by supply
	entry float64 // the cost of the cheapest node that suits
	price float64 // the least that a pod's share of a node costs
	rare  bool    // every supply that suits has a limit
	// oversized pods are refused by every supply, and are larger than its nodes.
	oversized bool
}

// classify sorts the counted pods that can reach the scheduler into demands.
func (p *planner) classify(ctx context.Context) error {
	var key memo.Key
	byKey := memo.Cache[demand]{Limit: math.MaxInt}
	byReplica := map[int]*demand{} // nil for pods that are held back
	shunned := p.shunnedKeys()
	for _, u := range p.queue.units {
		for _, i := range u {
			pod, first := p.queue.pods[i], p.queue.replicas()[i]
			if i >= p.queue.counted || pod.Spec.NodeName != "" {
				p.others = append(p.others, pod)
				continue
			}
			d, known := byReplica[first]
			if !known {
				if held, err := p.heldBack(ctx, pod); err != nil {
					return err
				} else if !held {
					writeDemand(&key, pod, shunned)
					if d, known = byKey.Get(&key); !known {
						p.demands = append(p.demands, d)
					}
				}
				byReplica[first] = d
			}
			if d != nil {
				d.pods = append(d.pods, i)
			}
		}
	}
	p.measureDemands()
	return nil
}

// heldBack reports whether a pod would not enter the scheduler's queue. A gang's
// members do once they are all there.
func (p *planner) heldBack(ctx context.Context, pod *v1.Pod) (bool, error) {
	if snapshot.PodGroupOf(pod) != "" {
		p.gangs = true
		return false, nil
	}
	gate, err := p.framework.PreEnqueue(ctx, snapshot.WithUID(pod))
	return gate != nil, err
}

func (p *planner) measureDemands() {
	scalars := sets.New[v1.ResourceName]()
	for _, d := range p.demands {
		scalars.Insert(slices.Collect(maps.Keys(p.requestsOf(d).GetScalarResources()))...)
	}
	// A resource that devices may back is not a number on the node.
	p.scalars = slices.DeleteFunc(sets.List(scalars), func(name v1.ResourceName) bool {
		return p.snapshot.DeviceClassResolver().GetDeviceClass(name) != nil
	})
	for _, d := range p.demands {
		pod := p.queue.pods[d.pods[0]]
		d.request, d.priority, d.relational = p.amountsOf(p.requestsOf(d), 1), corev1helpers.PodPriority(pod), relational(pod)
		d.zones = p.zonesOf(pod)
	}
}

func (p *planner) requestsOf(d *demand) fwk.Resource {
	return p.nodes.PodInfo(p.queue.pods[d.pods[0]]).CalculateResource().Resource
}

// shunnedKeys returns whether anti-affinity, on a node or in the queue, reads a label.
func (p *planner) shunnedKeys() func(string) bool {
	keys := sets.New[string]()
	for i, pod := range p.queue.pods {
		if p.queue.replicas()[i] != i || pod.Spec.Affinity == nil {
			continue
		}
		for _, term := range p.nodes.PodInfo(pod).GetRequiredAntiAffinityTerms() {
			requirements, _ := term.Selector.Requirements()
			for n := range requirements {
				keys.Insert(requirements[n].Key())
			}
		}
	}
	return func(key string) bool { return keys.Has(key) || p.nodes.TermsRead(nodes.Repels, key) }
}

// writeDemand leaves out what tells a StatefulSet's or a Job's pods apart, unless
// it can keep one of them off a node.
func writeDemand(key *memo.Key, pod *v1.Pod, shunned func(label string) bool) {
	spec := &pod.Spec
	key.Reset()
	nodes.WriteRequests(key, pod)
	key.String(pod.Namespace)
	key.String(spec.SchedulerName)
	key.String(snapshot.PodGroupOf(pod))
	key.Int(int(corev1helpers.PodPriority(pod)))
	key.Labels(spec.NodeSelector)
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		key.String(owner.Name)
		labels := maps.Clone(pod.Labels)
		maps.DeleteFunc(labels, func(label, _ string) bool { return !shunned(label) })
		key.Labels(labels)
	} else if key.Labels(pod.Labels); len(spec.ResourceClaims) > 0 {
		key.String(pod.Name)
	}
	if spec.Affinity != nil {
		key.Message(spec.Affinity)
	}
	for i := range spec.Tolerations {
		key.Message(&spec.Tolerations[i])
	}
	for i := range spec.TopologySpreadConstraints {
		key.Message(&spec.TopologySpreadConstraints[i])
	}
	for i := range spec.Containers {
		for _, port := range spec.Containers[i].Ports {
			key.Int(int(port.HostPort))
		}
	}
	for _, claim := range snapshot.VolumeClaimsOf(pod) {
		key.String(claim)
	}
}

func relational(pod *v1.Pod) bool {
	return len(fwk.GetPodAffinityTerms(pod.Spec.Affinity)) > 0 ||
		slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(c v1.TopologySpreadConstraint) bool {
			return c.WhenUnsatisfiable == v1.DoNotSchedule
		})
}
