package framework

import (
	"context"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// A census is the number of eligible nodes in each domain. All pods that agree
// on which nodes are eligible share one, whatever they select.
//
// The plugin takes it: each node is shown with one marker pod, and the probe's
// constraints select the marker.
type census struct {
	follower
	domains sums
}

var marker = []fwk.PodInfo{&framework.PodInfo{Pod: &v1.Pod{
	ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"marker": ""}},
}}}

func probeFor(pod *v1.Pod, constraints []constraint) *v1.Pod {
	probe := &v1.Pod{Spec: v1.PodSpec{NodeSelector: pod.Spec.NodeSelector}}
	if pod.Spec.Affinity != nil && pod.Spec.Affinity.NodeAffinity != nil {
		required := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		probe.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
	}
	for _, c := range constraints {
		if c.taintsPolicy == v1.NodeInclusionPolicyHonor {
			probe.Spec.Tolerations = pod.Spec.Tolerations
		}
		probe.Spec.TopologySpreadConstraints = append(probe.Spec.TopologySpreadConstraints, v1.TopologySpreadConstraint{
			TopologyKey:        c.topologyKey,
			WhenUnsatisfiable:  v1.DoNotSchedule,
			LabelSelector:      &metav1.LabelSelector{MatchLabels: marker[0].GetPod().Labels},
			NodeAffinityPolicy: &c.affinityPolicy,
			NodeTaintsPolicy:   &c.taintsPolicy,
		})
	}
	return probe
}

// censusOf leaves the census's key in the framework's scratch key.
func (s *spread) censusOf(ctx context.Context, pod *v1.Pod, constraints []constraint) sums {
	probe := probeFor(pod, constraints)
	s.f.key.Reset()
	s.f.key.Message(&probe.Spec)
	c, _ := s.censuses.Get(&s.f.key)

	var changed changes
	events, ok := c.catchUp(s.f.nodes)
	if ok {
		for _, event := range events {
			event.EachNode(func(node *NodeInfo, delta int) { changed.note(node, marker, delta) })
		}
	} else {
		c.domains, c.cost = newSums(len(constraints)), s.f.nodes.Len()
		for _, node := range s.f.nodes.Infos() {
			changed.note(node, marker, +1)
		}
	}
	c.domains.apply(ctx, probe, changed, s.count)
	return c.domains
}
