package oracle_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/oracle"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// startScheduler returns the real scheduler on the model's objects.
func (m *machine) startScheduler() (_ *oracle.Scheduler, stop func()) {
	ctx, stop := context.WithCancel(m.t.Context())
	scheduler, err := oracle.New(ctx, m.config, m.model.objects())
	tu.Must(m.t, err)
	return scheduler, stop
}

func (m *machine) equal(what string, pod *v1.Pod, want, got any) {
	m.t.Helper()
	if !reflect.DeepEqual(want, got) {
		m.t.Fatalf("%s differ (-kube-scheduler +whatif):\n%s\n%s", what, cmp.Diff(want, got), describe(pod))
	}
}

// answers is a pod's status on each node, and its scores where it fits.
type answers struct {
	Failed   bool
	Statuses map[string]string
	Scores   map[string]int64
}

func answersOf(statuses map[string]*fwk.Status, scores []fwk.NodePluginScores) answers {
	a := answers{Statuses: map[string]string{}, Scores: map[string]int64{}}
	for node, status := range statuses {
		// NodeResourcesFit lists extended resources in map order.
		if a.Statuses[node] = "fits"; status != nil {
			a.Statuses[node] = fmt.Sprintf("%v by %s: %q", status.Code(), status.Plugin(), slices.Sorted(slices.Values(status.Reasons())))
		}
	}
	for _, node := range scores {
		a.Scores[node.Name] = node.TotalScore
		for _, score := range node.Scores {
			a.Scores[node.Name+" "+score.Name] = score.Score
		}
	}
	return a
}

func evaluate(scheduler *oracle.Scheduler, pod *v1.Pod) (answers, *oracle.Evaluation) {
	e, err := scheduler.Evaluate(pod)
	if err != nil {
		return answers{Failed: true}, nil
	}
	return answersOf(e.Statuses, e.Scores), e
}

func (e *engine) answers(ctx context.Context, pod *v1.Pod) answers {
	cycle, err := e.framework.Begin(ctx, pod)
	if err != nil {
		return answers{Failed: true}
	}
	statuses := map[string]*fwk.Status{}
	var feasible []string
	for _, node := range e.Nodes() {
		name := node.Node().Name
		if statuses[name], err = cycle.Filter(name); err != nil {
			return answers{Failed: true}
		}
		if statuses[name] == nil {
			feasible = append(feasible, name)
		}
	}
	scores, err := cycle.Score(feasible)
	if err != nil {
		return answers{Failed: true}
	}
	return answersOf(statuses, scores)
}

// checkVerdicts compares a few pods on every node. It picks only some of the
// templates, so that the caches of the others fall several changes behind.
func (m *machine) checkVerdicts() {
	var pods []*v1.Pod
	for i, template := range m.templates {
		if m.oneIn(2) {
			continue
		}
		pod, owned := m.replica(template, fmt.Sprint("probe", i))
		if m.oneIn(20) {
			pod.Spec.NodeName = m.nodeName()
		}
		// Claims are written only once, so that they do not disturb the caches.
		if len(owned) > 0 && m.model[nameOf(owned[0])] == nil {
			m.write(m.stamped(owned...))
		}
		pods = append(pods, pod)
	}
	if pending := m.fast.Pending(); len(pending) > 0 && m.fast.framework.Handles(pending[0]) {
		pods = append(pods, pending[0])
	}
	ours := make([]answers, len(pods))
	for i, pod := range pods {
		ours[i] = m.fast.answers(m.t.Context(), pod)
	}
	if m.oneIn(m.oracleEvery) {
		m.checkWithScheduler(pods, ours)
		return
	}
	for i, pod := range pods {
		if plain := m.plain.answers(m.t.Context(), pod); !reflect.DeepEqual(plain, ours[i]) {
			m.t.Fatalf("verdicts or scores differ (-plain +fast):\n%s\n%s", cmp.Diff(plain, ours[i]), describe(pod))
		}
		m.coverage.add("verdicts compared with plain mode", len(ours[i].Statuses))
	}
}

func (m *machine) checkWithScheduler(pods []*v1.Pod, ours []answers) {
	scheduler, stop := m.startScheduler()
	defer stop()
	m.checkDevices(scheduler)
	var guest *oracle.Scheduler
	if m.oneIn(4) {
		var err error
		guest, err = scheduler.Reading(m.fast.Snapshot)
		tu.Must(m.t, err)
	}
	for i, pod := range pods {
		want, evaluation := evaluate(scheduler, pod)
		m.equal("verdicts or scores", pod, want, ours[i])
		m.coverage.note(scheduler, evaluation)
		if guest != nil {
			got, _ := evaluate(guest, pod)
			m.equal("the answers of a stock framework on our listers", pod, want, got)
			m.coverage.add("verdicts through the public listers", len(got.Statuses))
		}
	}
}

// devices is what a DRA manager tells the allocator.
type devices struct {
	Taints    map[string][]string
	Allocated []string
	Shares    map[string]int
	Consumed  map[string]string
}

func (m *machine) devicesOf(manager fwk.SharedDRAManager) devices {
	d := devices{Taints: map[string][]string{}, Shares: map[string]int{}, Consumed: map[string]string{}}
	list, err := manager.ResourceSlices().ListWithDeviceTaintRules()
	tu.Must(m.t, err)
	for _, slice := range list {
		for _, device := range slice.Spec.Devices {
			var taints []string
			for _, taint := range device.Taints {
				taints = append(taints, taint.Key+":"+string(taint.Effect))
			}
			// The tracker applies rules in map order.
			d.Taints[slice.Name+" "+device.Name] = slices.Sorted(slices.Values(taints))
		}
	}
	state, err := manager.ResourceClaims().GatherAllocatedState()
	tu.Must(m.t, err)
	for id := range state.AllocatedDevices {
		d.Allocated = append(d.Allocated, id.String())
	}
	slices.Sort(d.Allocated)
	for id := range state.AllocatedSharedDeviceIDs {
		d.Shares[id.GetDeviceID().String()]++
	}
	for id, capacity := range state.AggregatedCapacity {
		d.Consumed[id.String()] = asJSON(capacity)
	}
	return d
}

func (m *machine) checkDevices(scheduler *oracle.Scheduler) {
	if want, got := m.devicesOf(scheduler.Framework.SharedDRAManager()), m.devicesOf(m.fast.Snapshot); !reflect.DeepEqual(want, got) {
		m.t.Fatalf("devices differ (-kube-scheduler +whatif):\n%s", cmp.Diff(want, got))
	}
}

// checkSchedule holds what schedule does against the scheduler's own cycle.
func (m *machine) checkSchedule(pod *v1.Pod, schedule func() (simulator.Placement, error)) {
	scheduler, stop := m.startScheduler()
	defer stop()
	gate := ""
	for _, plugin := range scheduler.Framework.PreEnqueuePlugins() {
		if status := plugin.PreEnqueue(m.t.Context(), pod); gate == "" && !status.IsSuccess() {
			gate = status.Message()
		}
	}
	want, wantErr := scheduler.Decide(pod)
	_, evaluation := evaluate(scheduler, pod)
	got, err := schedule()

	switch {
	case gate != "":
		m.equal("gates", pod, gate, messageOf(got))
		m.coverage.add("pods held before the queue", 1)
	case evaluation == nil:
		// Whether a search meets a plugin's error depends on where it stops.
	case err != nil || wantErr != nil:
		m.t.Fatalf("kube-scheduler has the error %v, and whatif %v", wantErr, err)
	case want.Released:
		// The scheduler goes on in a later cycle.
		m.coverage.add("claims released for another try", 1)
	case want.Node == "":
		m.equal("messages", pod, want.Message, messageOf(got))
		m.coverage.add("messages compared", 1)
	case len(want.Victims) > 0 && !got.Fits() && m.evictsInVain(pod, want):
		m.coverage.add("preemptions in vain", 1)
	case len(want.Victims) > 0:
		m.equal("victims", pod, append(names(want.Victims), want.Node), append(names(got.Victims), got.Node))
		m.coverage.add("preemptions compared", 1)
	default:
		// The scheduler breaks ties by chance.
		if nominated := pod.Status.NominatedNodeName; want.Node == nominated || got.Node == nominated {
			m.equal("nodes", pod, want.Node, got.Node)
		}
		m.equal("the scores of the chosen nodes", pod, evaluation.Score(want.Node), evaluation.Score(got.Node))
		m.checkReserve(scheduler, evaluation, pod, got.Node)
		m.coverage.add("bindings compared", 1)
	}
}

// evictsInVain reports whether a pod still does not fit once its victims have
// gone. The scheduler's dry run frees a host port that a survivor also holds.
func (m *machine) evictsInVain(pod *v1.Pod, decision oracle.Decision) bool {
	before := maps.Clone(m.model)
	defer func() { m.model = before }()
	for _, victim := range decision.Victims {
		delete(m.model, nameOf(victim))
	}
	scheduler, stop := m.startScheduler()
	defer stop()
	_, evaluation := evaluate(scheduler, pod)
	return evaluation != nil && evaluation.Statuses[decision.Node] != nil
}

func messageOf(placement simulator.Placement) string {
	if placement.Rejection == nil {
		return "placed on " + placement.Node
	}
	return placement.Rejection.Message
}

// checkReserve wants the same devices and volumes as the scheduler reserves.
func (m *machine) checkReserve(scheduler *oracle.Scheduler, e *oracle.Evaluation, pod *v1.Pod, node string) {
	before := m.devicesOf(scheduler.Framework.SharedDRAManager())
	volumes, claims, err := scheduler.Reserve(e, pod, node)
	tu.Must(m.t, err)
	m.checkDevices(scheduler)
	m.coverage.noteAllocations(m.fast.Snapshot, pod, !reflect.DeepEqual(before, m.devicesOf(m.fast.Snapshot)))
	for _, want := range volumes {
		got, _ := snapshot.Get[*v1.PersistentVolume](m.fast.Snapshot, "", want.Name)
		m.equal("the claims of volume "+want.Name, pod, asJSON(want.Spec), asJSON(got.Spec))
		m.coverage.add("volumes bound", 1)
	}
	for _, want := range claims {
		got, _ := snapshot.Get[*v1.PersistentVolumeClaim](m.fast.Snapshot, want.Namespace, want.Name)
		m.equal("the nodes of claim "+want.Name, pod, want.Annotations[volume.AnnSelectedNode], got.Annotations[volume.AnnSelectedNode])
		m.coverage.add("volumes to provision", 1)
	}
}

func asJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}
