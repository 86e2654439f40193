package workload_test

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/util/feature"
	featuretesting "k8s.io/component-base/featuregate/testing"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/kubernetes/pkg/features"

	"github.com/kube-whatif/whatif/snapshot"
)

func TestAdmittedPod(t *testing.T) {
	const (
		vm = `{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm,
  overhead: {podFixed: {cpu: 250m}}, scheduling: {nodeSelector: {vm: "true"}}}`
		usual = `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 7, globalDefault: true, preemptionPolicy: Never}`
	)
	priority := func(pod *v1.Pod) string { return fmt.Sprint(*pod.Spec.Priority, " ", *pod.Spec.PreemptionPolicy) }
	for name, test := range map[string]struct {
		other, spec string
		read        func(*v1.Pod) string
		want        string
	}{
		"limits only":      {usual, `containers: [{name: c, image: app, resources: {limits: {cpu: 3}}}]`, cpu, "3"},
		"pod-level limits": {usual, plain + `, resources: {limits: {cpu: 3}}`, cpu, "3"},
		"LimitRange":       {limitRange("type: Container, default: {cpu: 2}"), plain, cpu, "2"},
		"overhead":         {vm, oneCPU + ", runtimeClassName: vm", cpu, "1250m"},
		"runtime's nodes":  {vm, plain + ", runtimeClassName: vm", func(pod *v1.Pod) string { return pod.Spec.NodeSelector["vm"] }, "true"},
		"default priority": {usual, plain, priority, "7 Never"},
		"system priority":  {usual, plain + ", priorityClassName: system-node-critical", priority, "2000001000 PreemptLowerPriority"},
		"tolerations":      {usual, plain, func(pod *v1.Pod) string { return pod.Spec.Tolerations[1].Key }, v1.TaintNodeUnreachable},
		"host network": {usual, `hostNetwork: true, containers: [{name: c, image: app, ports: [{containerPort: 80}]}]`,
			func(pod *v1.Pod) string { return fmt.Sprint(pod.Spec.Containers[0].Ports[0].HostPort) }, "80"},
	} {
		t.Run(name, func(t *testing.T) {
			pods := apply(t, cluster(t), web(1, test.spec), pod("bare", test.spec), test.other).Pods
			equal(t, "replica and bare pod", []string{test.read(pods[0]), test.read(pods[1])}, []string{test.want, test.want})
		})
	}
}

func TestRefusals(t *testing.T) {
	type list = []string
	db := controller("StatefulSet", "db", "replicas: 3, "+withData, plain)
	shared := `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared}, spec: {` + volumeSpec + `}}`
	mounts := plain + `, volumes: [{name: v, persistentVolumeClaim: {claimName: shared}}]`
	scoped := `{apiVersion: v1, kind: ResourceQuota, metadata: {name: idle}, spec: {hard: {pods: 1}, scopes: [BestEffort]}}`
	for want, test := range map[string]struct {
		live, input   list
		made, refused int
	}{
		"exceeded quota: team, requested: cpu=1, used: cpu=5, limited: cpu=5": {list{quota("cpu: 5"), pod("p", twoCPU)}, list{web(5, oneCPU)}, 3, 2},
		"must specify cpu":                             {list{quota("cpu: 5")}, list{web(2, plain)}, 0, 2},
		"exceeded quota: idle":                         {list{scoped}, list{pod("p", oneCPU), web(2, plain)}, 2, 1},
		"volume data: exceeded quota":                  {list{quota("requests.storage: 25Gi")}, list{db}, 2, 1},
		"PersistentVolumeClaim shared: exceeded quota": {list{quota("requests.storage: 5Gi")}, list{web(1, mounts), shared}, 0, 1},
		"resource claim gpu: exceeded quota":           {list{gpuTemplate, quota("gpu.deviceclass.resource.k8s.io/devices: 2")}, list{web(3, gpu)}, 2, 1},
		"LimitRange limits: maximum cpu":               {list{limitRange("type: Pod, max: {cpu: 1}")}, list{web(1, twoCPU)}, 0, 1},
		"less than or equal to cpu limit":              {list{limitRange("type: Container, default: {cpu: 1}")}, list{web(1, twoCPU)}, 0, 1},
		"maximum storage":                              {list{limitRange("type: PersistentVolumeClaim, max: {storage: 1Gi}")}, list{db}, 0, 3},
		"no PriorityClass with name high":              {nil, list{web(1, plain+", priorityClassName: high")}, 0, 1},
		`RuntimeClass "vm" not found`:                  {nil, list{web(1, plain+", runtimeClassName: vm")}, 0, 1},
		`ResourceClaimTemplate "gpu" not found`:        {nil, list{web(1, gpu)}, 0, 1},
		"another pod has this name":                    {list{pod("db-1", plain)}, list{db}, 2, 1},
	} {
		t.Run(want, func(t *testing.T) {
			result := apply(t, cluster(t, test.live...), test.input...)
			equal(t, "made, refused", []int{len(result.Pods), len(result.Refused)}, []int{test.made, test.refused})
			contains(t, result.Refused[0].Reason, want)
		})
	}
}

func TestLabelKeys(t *testing.T) {
	spec := plain + `, topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule,
  labelSelector: {matchLabels: {app: web}}, matchLabelKeys: [pod-template-hash, absent]}]`
	for _, pod := range apply(t, cluster(t), web(2, spec)).Pods {
		equal(t, "spread selector", metav1.FormatLabelSelector(pod.Spec.TopologySpreadConstraints[0].LabelSelector),
			"app=web,pod-template-hash in ("+pod.Labels["pod-template-hash"]+")")
	}

	spec = plain + `, affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
  {topologyKey: zone, labelSelector: {}, mismatchLabelKeys: [apps.kubernetes.io/pod-index]}]}}`
	pods := apply(t, cluster(t), controller("StatefulSet", "db", "replicas: 2", spec)).Pods
	term := pods[1].Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0]
	equal(t, "the second pod's selector", metav1.FormatLabelSelector(term.LabelSelector), "apps.kubernetes.io/pod-index notin (1)")
}

func claimOf(t *testing.T, snap *snapshot.Snapshot, pod *v1.Pod) *resourcev1.ResourceClaim {
	t.Helper()
	name, _, err := resourceclaim.Name(pod, &pod.Spec.ResourceClaims[0])
	must(t, err)
	claim := get[*resourcev1.ResourceClaim](t, snap, *name)
	must(t, resourceclaim.IsForPod(pod, claim, true))
	return claim
}

func TestEachPodOwnsItsClaims(t *testing.T) {
	snap := cluster(t)
	spec := gpu + `, volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {spec: {` + volumeSpec + `}}}}]`
	pods := apply(t, snap, web(2, spec), gpuTemplate, defaultClass("disk.example.com", "WaitForFirstConsumer")).Pods
	equal(t, "pods", len(pods), 2)
	for _, pod := range pods {
		equal(t, "devices", claimOf(t, snap, pod).Spec.Devices.Requests[0].Exactly.Count, 1)
		claim := get[*v1.PersistentVolumeClaim](t, snap, pod.Name+"-tmp")
		equal(t, "owned, class, phase", fmt.Sprintln(metav1.IsControlledBy(claim, pod), *claim.Spec.StorageClassName, claim.Status.Phase), "true disk Pending\n")
	}
}

func TestImmediateClaimsAreBound(t *testing.T) {
	volume := `{apiVersion: v1, kind: PersistentVolume, metadata: {name: static},
  spec: {storageClassName: disk, capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /d}}}`
	db := controller("StatefulSet", "db", "replicas: 2, "+withData, plain)
	for provisioner, second := range map[string]v1.PersistentVolumeClaimPhase{"disk.example.com": v1.ClaimBound, "kubernetes.io/no-provisioner": v1.ClaimPending} {
		snap := cluster(t, db, volume, defaultClass(provisioner, "Immediate"))
		equal(t, "mounts", snapshot.VolumeClaimsOf(get[*v1.Pod](t, snap, "db-1")), []string{"data-db-1"})
		equal(t, "first volume", get[*v1.PersistentVolumeClaim](t, snap, "data-db-0").Spec.VolumeName, "static")
		equal(t, "second claim", get[*v1.PersistentVolumeClaim](t, snap, "data-db-1").Status.Phase, second)

		apply(t, snap, volume, `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0}, spec: {`+volumeSpec+`}}`)
		equal(t, "claim after apply", get[*v1.PersistentVolumeClaim](t, snap, "data-db-0").Spec.VolumeName, "static")
		equal(t, "volume after apply", get[*v1.PersistentVolume](t, snap, "static").Spec.ClaimRef.Name, "data-db-0")
	}
}

func TestPodGroups(t *testing.T) {
	featuretesting.SetFeatureGatesDuringTest(t, feature.DefaultFeatureGate, featuretesting.FeatureOverrides{
		features.GenericWorkload: true, features.WorkloadWithJob: true, features.DRAWorkloadResourceClaims: true,
	})
	snap := cluster(t, gpuTemplate)
	pods := apply(t, snap, job("parallelism: 3, completions: 3, completionMode: Indexed, scheduling: {schedulingPolicy: {gang: {}}}")).Pods
	group := get[*schedulingv1beta1.PodGroup](t, snap, snapshot.PodGroupOf(pods[2]))
	equal(t, "the Job's gang", group.Spec.SchedulingPolicy.Gang.MinCount, 3)

	pods = apply(t, snap, web(2, gpu+", schedulingGroup: {podGroupName: g}"), `{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: g},
  spec: {schedulingPolicy: {gang: {minCount: 2}}, resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]}}`).Pods
	equal(t, "the shared claim", claimOf(t, snap, pods[0]).Name, claimOf(t, snap, pods[1]).Name)
}
