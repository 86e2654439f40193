package oracle_test

import (
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/simulator"
)

// outcome is a placement with names in place of pods.
type outcome struct {
	Pod, Node     string
	Rejection     *simulator.Rejection
	Victims       []string
	AwaitsDevices bool
}

func outcomeOf(p simulator.Placement) outcome {
	return outcome{p.Pod.Name, p.Node, p.Rejection, names(p.Victims), p.AwaitsDevices}
}

func names(pods []*v1.Pod) (names []string) {
	for _, pod := range pods {
		names = append(names, pod.Namespace+"/"+pod.Name)
	}
	return names
}

func (m *machine) placeOptions() (options []simulator.PlaceOption) {
	zone := pick(m.world, zones...)
	for _, option := range []simulator.PlaceOption{
		simulator.FirstFit(), simulator.InOrder(), simulator.WithoutPreemption(), simulator.WithoutReasons(), simulator.IgnorePending(),
		simulator.OnNodes(func(node *v1.Node) bool { return node.Labels[v1.LabelTopologyZone] != zone }),
	} {
		if m.oneIn(4) {
			options = append(options, option)
		}
	}
	return options
}

// place runs an operation in fast and in plain mode, which must agree. If both
// fail, neither may have changed anything.
func (m *machine) place(operation func(*simulator.Simulator) ([]simulator.Placement, error)) ([]simulator.Placement, error) {
	fast, fastErr := operation(m.fast.sim)
	plain, plainErr := operation(m.plain.sim)
	if (fastErr == nil) != (plainErr == nil) {
		m.t.Fatalf("fast mode has the error %v, and plain mode %v", fastErr, plainErr)
	}
	if fastErr != nil {
		return nil, fastErr
	}
	for i := range plain {
		m.t.Logf("%s goes to %q, evicting %v", fast[i].Pod.Name, fast[i].Node, names(fast[i].Victims))
		if diff := cmp.Diff(outcomeOf(plain[i]), outcomeOf(fast[i])); diff != "" {
			m.t.Fatalf("placements differ (-plain +fast):\n%s\n%s", diff, describe(fast[i].Pod))
		}
	}
	m.coverage.add("placements compared with plain mode", len(plain))
	m.adopt()
	return fast, nil
}

func (m *machine) fit() {
	pods, options := slices.Concat(m.newPods(1+m.IntN(4+m.size/2)), m.newPods(m.IntN(4))), m.placeOptions()
	m.t.Logf("fit %d pods", len(pods))
	_, _ = m.place(func(sim *simulator.Simulator) ([]simulator.Placement, error) {
		result, err := sim.Fit(m.t.Context(), pods, options...)
		if err != nil {
			return nil, err
		}
		return result.Pods, nil
	})
}

// waiting returns a pod to schedule: a new one, or one that is pending.
func (m *machine) waiting() *v1.Pod {
	pending := slices.DeleteFunc(m.fast.Pending(), func(pod *v1.Pod) bool { return !m.fast.framework.Handles(pod) })
	if len(pending) > 0 && m.oneIn(3) {
		return pick(m.world, pending...)
	}
	return m.newPods(1)[0]
}

func (m *machine) schedule() {
	for range 1 + m.IntN(2) {
		m.scheduleOne(m.waiting())
	}
}

func (m *machine) scheduleOne(pod *v1.Pod) {
	m.t.Logf("schedule %s", pod.Name)
	schedule := func() (simulator.Placement, error) {
		placements, err := m.place(func(sim *simulator.Simulator) ([]simulator.Placement, error) {
			placement, err := sim.Schedule(m.t.Context(), pod)
			return []simulator.Placement{placement}, err
		})
		if err != nil {
			return simulator.Placement{}, err
		}
		return placements[0], nil
	}
	m.checkSchedule(pod, schedule)
}

func describe(pod *v1.Pod) string {
	return fmt.Sprintf("pod %s/%s %v, nominated to %q: %s", pod.Namespace, pod.Name, pod.Labels, pod.Status.NominatedNodeName, asJSON(pod.Spec))
}
