package workload_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	daemonutil "k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

func TestApplyCounts(t *testing.T) {
	type list = []string
	db := func(fields string) string { return controller("StatefulSet", "db", fields, plain) }
	agent := func(spec string) string { return controller("DaemonSet", "agent", "", spec) }
	cron := `{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "@daily",
  jobTemplate: {spec: {parallelism: 2, template: {spec: {restartPolicy: Never, ` + plain + `}}}}}}`
	rc := `{apiVersion: v1, kind: ReplicationController, metadata: {name: old}, spec: {replicas: 2, template: {metadata: {labels: {a: b}}, spec: {` + plain + `}}}}`
	generated := `{apiVersion: v1, kind: Pod, metadata: {generateName: p-}, spec: {` + plain + `}}`

	for name, test := range map[string]struct {
		live, input    list
		added, removed int
	}{
		"new":                       {nil, list{web(3, plain)}, 3, 0},
		"one by default":            {nil, list{controller("ReplicaSet", "web", "", plain)}, 1, 0},
		"unchanged":                 {list{web(2, plain)}, list{web(2, plain)}, 0, 0},
		"more":                      {list{web(2, plain)}, list{web(5, plain)}, 3, 0},
		"fewer":                     {list{web(5, plain)}, list{web(2, plain)}, 0, 3},
		"size not stated":           {list{web(4, plain)}, list{controller("Deployment", "web", "", oneCPU)}, 4, 4},
		"changed":                   {list{web(2, oneCPU)}, list{web(3, twoCPU)}, 3, 2},
		"same amount in other unit": {list{web(2, oneCPU)}, list{web(2, strings.Replace(oneCPU, "1", "1000m", 1))}, 0, 0},
		"the later of two":          {nil, list{web(2, plain), web(7, plain)}, 7, 0},
		"privileged":                {nil, list{agent(`containers: [{name: c, image: app, securityContext: {privileged: true}}]`)}, 1, 0},
		"replication controller":    {nil, list{rc}, 2, 0},
		"stateful set grows":        {list{db("replicas: 2")}, list{db("replicas: 3")}, 1, 0},
		"stateful set moves":        {list{db("replicas: 3")}, list{db("replicas: 3, ordinals: {start: 1}")}, 1, 1},
		"job":                       {nil, list{job("parallelism: 5, completions: 3")}, 3, 0},
		"work queue":                {nil, list{job("parallelism: 5")}, 5, 0},
		"job unchanged":             {list{job("parallelism: 2")}, list{job("parallelism: 2")}, 0, 0},
		"job suspended":             {list{job("parallelism: 2")}, list{job("suspend: true")}, 0, 2},
		"cron job":                  {nil, list{cron}, 2, 0},
		"daemon set":                {list{node("b", "", ""), node("c", "", "taints: [{key: k, effect: NoSchedule}]")}, list{agent(plain)}, 2, 0},
		"daemon set unchanged":      {list{agent(plain)}, list{agent(plain)}, 0, 0},
		"daemon set changed":        {list{agent(plain)}, list{agent(oneCPU)}, 1, 1},
		"pod unchanged":             {list{pod("p", oneCPU)}, list{pod("p", oneCPU)}, 0, 0},
		"pod changed":               {list{pod("p", oneCPU)}, list{pod("p", twoCPU)}, 1, 1},
		"generated names":           {nil, list{generated, generated}, 2, 0},
		"same name in two kinds":    {nil, list{controller("ReplicaSet", "run", "", plain), job("")}, 2, 0},
		"irrelevant kind":           {nil, list{`{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`}, 0, 0},
		"freed quota is used again": {list{quota("pods: 2"), web(2, plain)}, list{db("replicas: 2"), web(0, plain)}, 2, 2},
	} {
		t.Run(name, func(t *testing.T) {
			snap := cluster(t, test.live...)
			before := len(snapshot.List[*v1.Pod](snap))
			twin := snap.Clone()
			result := apply(t, snap, test.input...)
			equal(t, "added, removed, refused", []int{len(result.Pods), len(result.Removed), len(result.Refused)}, []int{test.added, test.removed, 0})
			equal(t, "pods left", len(snapshot.List[*v1.Pod](snap)), before-test.removed)
			equal(t, "a second run", apply(t, twin, test.input...), result)

			uids := sets.New[types.UID]()
			for _, pod := range result.Pods {
				must(t, snap.Add(pod)) // fails if the name is taken
			}
			for _, pod := range append(snapshot.List[*v1.Pod](snap), result.Removed...) {
				uids.Insert(pod.UID)
			}
			equal(t, "distinct UIDs", uids.Len(), before+test.added)
		})
	}
}

func TestNewPodsJoinTheLiveReplicaSet(t *testing.T) {
	snap := cluster(t, web(2, plain))
	old := snapshot.List[*v1.Pod](snap)[0]
	added := apply(t, snap, web(3, plain)).Pods[0]
	equal(t, "labels", added.Labels, old.Labels)
	equal(t, "owner", added.OwnerReferences, old.OwnerReferences)
	equal(t, "top owner", workload.Owner(snap, added).String(), "Deployment default/web")
}

func TestTrimmedTemplate(t *testing.T) {
	spec := func(value string) string {
		return `containers: [{name: main, image: app, env: [{name: A, value: ` + value + `}]}]`
	}
	snap := cluster(t, web(2, spec("x")))
	for _, w := range []snapshot.Object{get[*appsv1.Deployment](t, snap, "web").DeepCopy(), snapshot.List[*appsv1.ReplicaSet](snap)[0].DeepCopy()} {
		w.SetAnnotations(map[string]string{podtemplate.HashAnnotation: podtemplate.HashOf(w)})
		podtemplate.Of(w).Spec.Containers[0].Env = nil
		must(t, snap.Update(w))
	}
	for input, removed := range map[string]int{spec("x"): 0, spec("z"): 2, plain: 2} {
		equal(t, "pods removed by "+input, len(apply(t, snap.Clone(), web(3, input)).Removed), removed)
	}
}

func TestServiceAccountAliasIsNoChange(t *testing.T) {
	snap := cluster(t, web(2, plain+", serviceAccountName: web, serviceAccount: web"))
	equal(t, "removed", len(apply(t, snap, web(2, plain+", serviceAccountName: web")).Removed), 0)
}

func TestDumpWithPodsOnly(t *testing.T) {
	snap := cluster(t, web(3, oneCPU))
	forget[*appsv1.Deployment](t, snap)
	forget[*appsv1.ReplicaSet](t, snap)
	equal(t, "owner", workload.Owner(snap, snapshot.List[*v1.Pod](snap)[0]).String(), "Deployment default/web")
	result := apply(t, snap, controller("Deployment", "web", "", twoCPU))
	equal(t, "added, removed", []int{len(result.Pods), len(result.Removed)}, []int{3, 3})
}

func TestOwnedObjectsInTheInputAreNotCountedTwice(t *testing.T) {
	result, err := workload.Apply(t.Context(), cluster(t), cluster(t, web(3, plain)).Objects()...)
	must(t, err)
	equal(t, "workloads, pods", []int{result.Workloads, len(result.Pods)}, []int{1, 3})
}

func TestJobsOfACronJobInTheInputAreLeftToIt(t *testing.T) {
	const (
		template = `template: {spec: {restartPolicy: Never, ` + plain + `}}`
		cron     = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}, spec: {schedule: "@daily", jobTemplate: {spec: {` + template + `}}}}`
	)
	for _, name := range []string{"nightly-1", "nightly-next"} {
		run := `{apiVersion: batch/v1, kind: Job, spec: {parallelism: 3, ` + template + `}, metadata: {name: ` + name + `,
  ownerReferences: [{apiVersion: batch/v1, kind: CronJob, name: nightly, uid: u, controller: true}]}}`
		equal(t, "pods with "+name, names(apply(t, cluster(t), cron, run).Pods), []string{"nightly-next-00000"})
	}
}

func TestJobAppliedTwiceKeepsItsDefaultCompletions(t *testing.T) {
	indexed := job("completionMode: Indexed") // valid only with completions
	snap := cluster(t, indexed)
	before := get[*batchv1.Job](t, snap, "run")
	apply(t, snap, indexed)
	equal(t, "spec", get[*batchv1.Job](t, snap, "run").Spec, before.Spec)
}

func TestScalingDownDropsPendingPodsFirst(t *testing.T) {
	snap := cluster(t, web(2, plain))
	pending := apply(t, snap, web(3, plain)).Pods
	must(t, snap.Add(pending[0]))
	equal(t, "removed", names(apply(t, snap, web(2, plain)).Removed), names(pending))
}

func TestIndexedJobSkipsFinishedAndRunningIndexes(t *testing.T) {
	const fields = "completionMode: Indexed, completions: 9, parallelism: "
	snap := cluster(t, job(fields+"1"))
	live := get[*batchv1.Job](t, snap, "run").DeepCopy()
	live.Status = batchv1.JobStatus{Succeeded: 4, CompletedIndexes: "1-3,5"}
	must(t, snap.Update(live))
	var indexes []string
	for _, pod := range apply(t, snap, job(fields+"20")).Pods {
		indexes = append(indexes, pod.Labels[batchv1.JobCompletionIndexAnnotation])
	}
	equal(t, "indexes", indexes, []string{"4", "6", "7", "8"})
}

func TestNewNodeGetsEachDaemonOnce(t *testing.T) {
	snap := cluster(t, controller("DaemonSet", "old", "", plain))
	result := apply(t, snap, node("b", "", ""), controller("DaemonSet", "new", "", plain))
	var got []string
	for _, pod := range append(result.Pods, result.DaemonPods...) {
		target, err := daemonutil.GetTargetNodeName(pod)
		must(t, err)
		got = append(got, workload.Owner(snap, pod).Name+" on "+target)
	}
	equal(t, "pods", got, []string{"new on a", "new on b", "old on b"})
	equal(t, "uncounted pods, nodes", []int{len(result.DaemonPods), result.Nodes}, []int{1, 1})
}

func TestLiveNodeKeepsItsState(t *testing.T) {
	snap := cluster(t, node("b", "zone: z", "unschedulable: true"))
	apply(t, snap, `{apiVersion: v1, kind: Node, metadata: {name: b, labels: {disk: ssd}}}`)
	b := get[*v1.Node](t, snap, "b")
	equal(t, "node", fmt.Sprint(b.Labels, b.Spec.Unschedulable, b.Status.Allocatable.Cpu()), "map[disk:ssd zone:z] true 4")
}

func TestBadInputChangesNothing(t *testing.T) {
	for want, test := range map[string]struct {
		input string
		err   error
	}{
		"Deployment web: invalid: spec.replicas":     {web(-1, plain), workload.ErrInvalid},
		"spec.template.spec.containers[0].name":      {web(1, `containers: [{image: app}]`), workload.ErrInvalid},
		"spec.containers[0].resources.requests[cpu]": {pod("p", `containers: [{name: c, image: app, resources: {requests: {cpu: -1}}}]`), workload.ErrInvalid},
		"metadata.name":                     {`{apiVersion: v1, kind: Service}`, workload.ErrInvalid},
		"spec.template: Required":           {`{apiVersion: v1, kind: ReplicationController, metadata: {name: rc}}`, workload.ErrInvalid},
		"spec.selector":                     {`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}}`, workload.ErrInvalid},
		"its 2000000000 would take":         {web(2_000_000_000, plain), workload.ErrTooMany},
		"too many claims":                   {controller("StatefulSet", "db", "replicas: 300000, "+withData, gpu), workload.ErrTooMany},
		"gate that is off: GenericWorkload": {web(1, plain+", schedulingGroup: {podGroupName: g}"), workload.ErrGateOff},
	} {
		t.Run(want, func(t *testing.T) {
			snap := cluster(t, web(2, oneCPU), gpuTemplate)
			before := snap.Objects()
			objects := parse(t, node("b", "", ""), test.input)
			_, err := workload.Apply(t.Context(), snap, objects...)
			fault, ok := errors.AsType[*workload.ObjectError](err)
			if !ok || fault.Object != objects[1] || !errors.Is(err, test.err) {
				t.Fatalf("got %v, want %v in the second object", err, test.err)
			}
			contains(t, err.Error(), want)
			equal(t, "the snapshot", snap.Objects(), before)
		})
	}
}

func TestCancelAndNil(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := workload.Apply(ctx, cluster(t), parse(t, web(1, plain))...); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled context gave %v", err)
	}
	if _, err := workload.Apply(t.Context(), cluster(t), (*v1.Pod)(nil)); !errors.Is(err, workload.ErrInvalid) {
		t.Errorf("a nil pod gave %v", err)
	}
}

func BenchmarkApply(b *testing.B) {
	const replicas = 100_000
	for name, live := range map[string][]string{"plain": nil, "quota": {quota("cpu: 1M, pods: 1M")}} {
		b.Run(name, func(b *testing.B) {
			snap, objects := cluster(b, live...), parse(b, web(replicas, oneCPU))
			for b.Loop() {
				result, err := workload.Apply(b.Context(), snap.Clone(), objects...)
				must(b, err)
				equal(b, "pods", len(result.Pods), replicas)
			}
		})
	}
}

func TestApplyServesWaitingClaims(t *testing.T) {
	const (
		claim  = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {` + volumeSpec + `}}`
		volume = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: disk},
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 10Gi}, hostPath: {path: /disk}}}`
	)
	for input, want := range map[string]bool{
		volume: true,
		strings.Replace(volume, "10Gi", "1Gi", 1):                false,
		defaultClass("disk.example.com", "Immediate"):            true,
		defaultClass("disk.example.com", "WaitForFirstConsumer"): false,
	} {
		snap := cluster(t, claim)
		before := get[*v1.PersistentVolumeClaim](t, snap, "data")
		untouched := before.DeepCopy()
		apply(t, snap, input)
		equal(t, "bound by "+input, get[*v1.PersistentVolumeClaim](t, snap, "data").Status.Phase == v1.ClaimBound, want)
		equal(t, "the old claim", before, untouched)
	}
}
