package workload_test

import (
	"errors"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

// replace evicts the snapshot's first pod and adds what its replacement needs.
func replace(t *testing.T, snap *snapshot.Snapshot) (*v1.Pod, workload.Made) {
	t.Helper()
	old, before := snapshot.List[*v1.Pod](snap)[0], snap.Objects()
	made, err := workload.NewFactory(snap).Replace(old)
	must(t, err)
	equal(t, "the snapshot", snap.Objects(), before)
	if made.Pod.UID == old.UID || made.Pod.Spec.NodeName != "" || made.Pod.Status.Phase != v1.PodPending {
		t.Fatalf("the replacement is not a new, pending pod: %v", made.Pod)
	}
	must(t, snap.Remove(old))
	must(t, snap.Put(made.Objects...))
	return old, made
}

func TestReplaceUsesTheTemplate(t *testing.T) {
	snap := cluster(t, web(1, plain))
	apply(t, snap, limitRange("type: Container, default: {cpu: 2}"))
	old, made := replace(t, snap)
	equal(t, "old and new request", []string{cpu(old), cpu(made.Pod)}, []string{"0", "2"})
	equal(t, "labels", made.Pod.Labels, old.Labels)
}

func TestReplaceMakesFreshClaims(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, *snapshot.Snapshot){
		"whole dump":        func(*testing.T, *snapshot.Snapshot) {},
		"no controller":     forget[*appsv1.ReplicaSet],
		"no claim template": forget[*resourcev1.ResourceClaimTemplate],
		"no classes":        forget[*schedulingv1.PriorityClass],
	} {
		t.Run(name, func(t *testing.T) {
			snap := cluster(t, web(1, gpu+", priorityClassName: high"), gpuTemplate,
				`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}`)
			lose(t, snap)
			_, made := replace(t, snap)
			equal(t, "refusal", made.Refusal, "")
			equal(t, "priority", *made.Pod.Spec.Priority, 9)
			equal(t, "claims", snapshot.List[*resourcev1.ResourceClaim](snap), []*resourcev1.ResourceClaim{claimOf(t, snap, made.Pod)})
		})
	}
}

func TestReplaceKeepsAStatefulIdentity(t *testing.T) {
	old, made := replace(t, cluster(t, controller("StatefulSet", "db", "ordinals: {start: 4}, "+withData, plain)))
	equal(t, "name", made.Pod.Name, "db-4")
	equal(t, "labels", made.Pod.Labels, old.Labels)
	equal(t, "volumes", made.Pod.Spec.Volumes, old.Spec.Volumes)
	equal(t, "new objects", len(made.Objects), 0)
}

func TestReplaceHonoursAPartition(t *testing.T) {
	for partition, want := range []string{"2", "1"} {
		snap := cluster(t, controller("StatefulSet", "db", "", oneCPU))
		set := get[*appsv1.StatefulSet](t, snap, "db").DeepCopy()
		set.Spec.Template.Spec = parse(t, pod("new", twoCPU))[0].(*v1.Pod).Spec
		set.Spec.UpdateStrategy.RollingUpdate.Partition = new(int32(partition))
		set.Status.CurrentRevision, set.Status.UpdateRevision = "old", "new"
		must(t, snap.Update(set))
		_, made := replace(t, snap)
		equal(t, "name and request", []string{made.Pod.Name, cpu(made.Pod)}, []string{"db-0", want})
	}
}

func TestReplaceAndQuota(t *testing.T) {
	snap := cluster(t, quota("cpu: 2"), web(2, oneCPU))
	_, made := replace(t, snap.Clone())
	equal(t, "refusal by a full quota", made.Refusal, "")
	apply(t, snap, quota("cpu: 1"))
	_, made = replace(t, snap)
	contains(t, made.Refusal, "exceeded quota")
}

func TestDaemonPodsHaveTheirGeneration(t *testing.T) {
	snap := cluster(t)
	for _, step := range []struct{ spec, generation string }{{plain, "1"}, {plain, "1"}, {oneCPU, "2"}, {oneCPU, "2"}} {
		apply(t, snap, controller("DaemonSet", "agent", "", step.spec))
		made, err := workload.NewFactory(snap).DaemonPods(snap.Node("a").Node())
		must(t, err)
		equal(t, "generation", made[0].Pod.Labels["pod-template-generation"], step.generation)
	}
}

func TestDaemonPods(t *testing.T) {
	const onGPUs = `, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  {nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Exists}]}]}}}`
	known := cluster(t, node("g", "gpu: t4", ""))
	for _, pod := range apply(t, known, controller("DaemonSet", "all", "", plain), controller("DaemonSet", "driver", "", plain+onGPUs)).Pods {
		pin := pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0]
		must(t, known.Add(running(pod, pin.Values[0])))
	}
	inferred := known.Clone()
	forget[*appsv1.DaemonSet](t, inferred)

	for _, snap := range []*snapshot.Snapshot{known, inferred} {
		f := workload.NewFactory(snap)
		for document, want := range map[string]string{
			node("new", "", ""):        "all",
			node("new", "gpu: t4", ""): "all driver",
			node("new", "", "taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]"): "all",
			node("new", "gpu: t4", "taints: [{key: mine, effect: NoSchedule}]"):                      "",
		} {
			daemons, err := f.DaemonPods(parse(t, document)[0].(*v1.Node))
			must(t, err)
			var got []string
			for _, made := range daemons {
				got = append(got, workload.Owner(snap, made.Pod).Name)
				contains(t, made.Pod.Spec.Affinity.String(), "Values:[new]")
			}
			equal(t, document, strings.Join(got, " "), want)
		}
	}
}

func TestOneMoreStopsAtQuota(t *testing.T) {
	db := controller("StatefulSet", "db", "replicas: 2, "+withData, oneCPU)
	snap := cluster(t, quota("cpu: 5"), db)
	f := workload.NewFactory(snap)
	for document, first := range map[string]string{db: "db-2", web(1, oneCPU): "-extra-0", pod("p", oneCPU): "p-extra-0"} {
		object := parse(t, document)[0]
		fork := snap.Fork()
		for i := range 4 {
			made, err := f.OneMore(object, i)
			must(t, err)
			if i == 0 {
				contains(t, made.Pod.Name, first)
			}
			equal(t, "refused", made.Refusal != "", i == 3)
			must(t, snap.Add(append(made.Objects, made.Pod)...))
		}
		must(t, fork.Revert())
	}
	if _, err := f.OneMore(parse(t, controller("DaemonSet", "agent", "", plain))[0], 0); !errors.Is(err, workload.ErrInvalid) {
		t.Errorf("a DaemonSet gave %v", err)
	}
}

func BenchmarkReplace(b *testing.B) {
	snap := cluster(b, web(1, oneCPU))
	f, old := workload.NewFactory(snap), snapshot.List[*v1.Pod](snap)[0]
	for b.Loop() {
		if made, err := f.Replace(old); err != nil || made.Refusal != "" || made.Pod.UID == old.UID {
			b.Fatal(made, err)
		}
	}
}
