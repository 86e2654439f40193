package oracle_test

import (
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	tu "github.com/kube-whatif/whatif/testutils"
)

// podFeatures each set one thing that a plugin reads.
var podFeatures = []func(*world, *v1.Pod){
	spread, spread, podAffinity, podAffinity, priority, priority,
	extraRequests, nodeAffinity, nodeAffinity, owner, image,
	func(w *world, pod *v1.Pod) { pod.Namespace = pick(w, "default", "other") },
	func(w *world, pod *v1.Pod) { pod.Labels["index"] = w.name("", 3) },
	func(w *world, pod *v1.Pod) {
		pod.Spec.NodeSelector = pick(w, map[string]string{"disk": "ssd"}, map[string]string{v1.LabelTopologyZone: pick(w, zones...)})
	},
	func(w *world, pod *v1.Pod) {
		tu.Tolerates(pick(w, "", taintKeys[0], taintKeys[1], v1.TaintNodeUnschedulable))(pod)
	},
	func(w *world, pod *v1.Pod) {
		pod.Spec.Containers[0].Ports = []v1.ContainerPort{{
			HostPort: pick[int32](w, 80, 80, 443), HostIP: pick(w, "", "", "192.0.2.1", "192.0.2.2"), Protocol: pick(w, v1.ProtocolTCP, v1.ProtocolUDP),
		}}
	},
	func(_ *world, pod *v1.Pod) {
		pod.Spec.Containers[0].RestartPolicyRules = []v1.ContainerRestartRule{{Action: v1.ContainerRestartRuleActionRestartAllContainers}}
	},
}

func appLabels(w *world, pod *v1.Pod) {
	tu.Labels("app=" + pick(w, apps...))(pod)
	if delete(pod.Labels, "tier"); w.oneIn(2) {
		pod.Labels["tier"] = pick(w, "front", "front", "back")
	}
}

func (w *world) resources() v1.ResourceList {
	return tu.Resources(pick(w, "", "cpu=100m", "cpu=500m,memory=1Gi", "cpu=500m,memory=3Gi", "cpu=1,memory=1Gi", "cpu=1500m",
		pick(w, "cpu=700m", "cpu=100m,"+extendedResource+"=1")))
}

func requests(w *world, pod *v1.Pod) { pod.Spec.Containers[0].Resources.Requests = w.resources() }

func extraRequests(w *world, pod *v1.Pod) {
	container := v1.Container{Name: "extra", Image: pick(w, images...), Resources: v1.ResourceRequirements{Requests: w.resources()}}
	switch w.IntN(5) {
	case 0:
		pod.Spec.Containers = append(pod.Spec.Containers[:1], container)
	case 1:
		pod.Spec.Overhead = tu.Resources(pick(w, "cpu=250m", "cpu=1"))
	case 2:
		pod.Spec.Resources = &v1.ResourceRequirements{Requests: tu.Resources(pick(w, "cpu=2", "memory=3Gi"))}
	case 3:
		container.RestartPolicy = new(v1.ContainerRestartPolicyAlways)
		fallthrough
	default:
		container.Name = "init"
		pod.Spec.InitContainers = []v1.Container{container}
	}
}

// resizing makes a running pod hold other resources than it asks for.
func resizing(w *world, pod *v1.Pod) {
	pod.Status.ContainerStatuses = []v1.ContainerStatus{{
		Name: "main", AllocatedResources: w.resources(), Resources: &v1.ResourceRequirements{Requests: w.resources()},
	}}
	if w.oneIn(2) {
		pod.Status.Conditions = []v1.PodCondition{{
			Type: v1.PodResizePending, Status: v1.ConditionTrue, Reason: pick(w, v1.PodReasonInfeasible, v1.PodReasonDeferred),
		}}
	}
}

func priority(w *world, pod *v1.Pod) {
	pod.Spec.Priority, pod.Spec.PreemptionPolicy = new(pick[int32](w, -10, 10, 100, 1000)), nil
	if w.oneIn(8) {
		pod.Spec.PreemptionPolicy = new(v1.PreemptNever)
	}
}

func image(w *world, pod *v1.Pod) {
	if pod.Spec.Containers[0].Image = pick(w, images...); w.oneIn(3) {
		setVolume(pod, "image", v1.VolumeSource{Image: &v1.ImageVolumeSource{Reference: pick(w, images...)}})
	}
}

func owner(w *world, pod *v1.Pod) {
	ref := pick(w,
		metav1.OwnerReference{APIVersion: "apps/v1", Kind: "ReplicaSet"},
		metav1.OwnerReference{APIVersion: "apps/v1", Kind: "StatefulSet"},
		metav1.OwnerReference{APIVersion: "v1", Kind: "ReplicationController"})
	ref.Name, ref.Controller = "owner", new(true)
	pod.OwnerReferences = []metav1.OwnerReference{ref}
}

func affinityOf(pod *v1.Pod) *v1.Affinity {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &v1.Affinity{}
	}
	return pod.Spec.Affinity
}

func (w *world) nodeTerm() v1.NodeSelectorTerm {
	byName := func() v1.NodeSelectorRequirement {
		return v1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: v1.NodeSelectorOpIn, Values: []string{w.nodeName()}}
	}
	return pick(w,
		tu.NodesWith(v1.LabelTopologyZone, pick(w, zones...), pick(w, zones...)).NodeSelectorTerms[0],
		tu.NodesWith(v1.LabelHostname, w.nodeName()).NodeSelectorTerms[0],
		v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{{Key: "disk", Operator: v1.NodeSelectorOpNotIn, Values: []string{"hdd"}}}},
		v1.NodeSelectorTerm{MatchFields: []v1.NodeSelectorRequirement{byName()}},
	)
}

func (w *world) nodeSelector() *v1.NodeSelector {
	return &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{w.nodeTerm(), w.nodeTerm()}[:1+w.IntN(2)]}
}

func nodeAffinity(w *world, pod *v1.Pod) {
	affinityOf(pod).NodeAffinity = pick(w,
		&v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: w.nodeSelector()},
		&v1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{
			{Weight: 1 + w.Int32N(100), Preference: w.nodeTerm()}, {Weight: 10, Preference: w.nodeTerm()},
		}})
}

func (w *world) topologyKey() string {
	return pick(w, v1.LabelHostname, v1.LabelHostname, v1.LabelTopologyZone, v1.LabelTopologyZone, "disk")
}

// selectorFor mostly selects the pod's own app.
func (w *world) selectorFor(pod *v1.Pod) *metav1.LabelSelector {
	return pick(w, tu.Selector("app="+pod.Labels["app"]), w.selector())
}

func spread(w *world, pod *v1.Pod) {
	policy := func() *v1.NodeInclusionPolicy {
		return pick(w, nil, new(v1.NodeInclusionPolicyHonor), new(v1.NodeInclusionPolicyIgnore))
	}
	constraints := pod.Spec.TopologySpreadConstraints
	if len(constraints) > 0 && w.oneIn(2) {
		switch c := &constraints[0]; w.IntN(3) {
		case 0:
			c.LabelSelector = w.selector()
		case 1:
			c.NodeAffinityPolicy = policy()
		default:
			c.NodeTaintsPolicy = policy()
		}
		return
	}
	c := v1.TopologySpreadConstraint{
		MaxSkew: pick[int32](w, 1, 1, 2), TopologyKey: w.topologyKey(), LabelSelector: w.selectorFor(pod),
		WhenUnsatisfiable:  pick(w, v1.DoNotSchedule, v1.DoNotSchedule, v1.ScheduleAnyway),
		NodeAffinityPolicy: policy(), NodeTaintsPolicy: policy(),
	}
	if c.WhenUnsatisfiable == v1.DoNotSchedule && w.oneIn(3) {
		c.MinDomains = new(2 + w.Int32N(3))
	}
	if c.LabelSelector != nil && w.oneIn(5) {
		c.MatchLabelKeys = []string{pick(w, "tier", "index")}
	}
	constraints = append(constraints[:min(len(constraints), 1)], c)
	pod.Spec.TopologySpreadConstraints = constraints
}

func podAffinity(w *world, pod *v1.Pod) {
	term := v1.PodAffinityTerm{TopologyKey: w.topologyKey(), LabelSelector: w.selectorFor(pod)}
	if w.oneIn(4) {
		term.Namespaces = pick(w, []string{"other"}, []string{"default", "other"})
	}
	if w.oneIn(3) {
		term.NamespaceSelector = tu.Selector(pick(w, "", "team=a", "team=b"))
	}
	weighted := v1.WeightedPodAffinityTerm{Weight: 1 + w.Int32N(100), PodAffinityTerm: term}
	affinity := affinityOf(pod)
	if w.oneIn(3) {
		if affinity.PodAffinity == nil {
			affinity.PodAffinity = &v1.PodAffinity{}
		}
		if a := affinity.PodAffinity; w.oneIn(2) {
			a.RequiredDuringSchedulingIgnoredDuringExecution = append(a.RequiredDuringSchedulingIgnoredDuringExecution, term)
		} else {
			a.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PreferredDuringSchedulingIgnoredDuringExecution, weighted)
		}
		return
	}
	if affinity.PodAntiAffinity == nil {
		affinity.PodAntiAffinity = &v1.PodAntiAffinity{}
	}
	if a := affinity.PodAntiAffinity; w.oneIn(3) {
		a.PreferredDuringSchedulingIgnoredDuringExecution = append(a.PreferredDuringSchedulingIgnoredDuringExecution, weighted)
	} else {
		a.RequiredDuringSchedulingIgnoredDuringExecution = append(a.RequiredDuringSchedulingIgnoredDuringExecution, term)
	}
}
