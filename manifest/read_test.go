package manifest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/kube-whatif/whatif/manifest"
)

const (
	deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: web
        image: web
        env: [{name: TOKEN, value: hunter2}]
        resources: {requests: {cpu: 1}}
`
	oldDeployment = `apiVersion: extensions/v1beta1
kind: Deployment
metadata: {name: web}
spec:
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
`
	groupYAML = `apiVersion: whatif/v1alpha1
kind: NodeGroup
metadata: {name: gpu}
spec:
  maxNewNodes: 20
  cost: 2.5
  template:
    metadata: {name: gpu}
    status: {allocatable: {cpu: "16"}}
  objects:
  - apiVersion: resource.k8s.io/v1beta1
    kind: ResourceSlice
    metadata: {name: gpus}
    spec:
      driver: gpu.example.com
      nodeName: gpu
      pool: {name: gpu, resourceSliceCount: 1}
      devices: [{name: gpu-0, basic: {attributes: {model: {string: big}}}}]
`
)

func edit(text, from, to string) string { return strings.Replace(text, from, to, 1) }

func TestErrorsNameTheCause(t *testing.T) {
	cluster, workloads := reader(manifest.ReadCluster), reader(manifest.ReadWorkloads)
	for _, c := range []struct {
		read       reader
		text, want string
	}{
		{workloads, "# a\n---\n" + edit(deployment, "resources", "resorces"), "standard input:3: Deployment web: spec.template.spec.containers[0].resorces: unknown field"},
		{workloads, edit(deployment, "image", "Image"), "containers[0].Image: unknown field"},
		{workloads, edit(deployment, "cpu: 1", "cpu: 1 core"), `containers[0].resources.requests.cpu: "1 core" is not a quantity`},
		{workloads, edit(deployment, "hunter2", "yes"), "env[0].value: want a string (quote the value), not a boolean"},
		{workloads, deployment + "  replicas: three\n", "spec.replicas: want a number, not a string"},
		{workloads, deployment + "  replicas: 3000000000\n", "spec.replicas: 3000000000 is not a valid int32"},
		{workloads, edit(deployment, "apps/v1", "v1"), "Deployment web: apiVersion: want apps/v1, not v1"},
		{workloads, edit(deployment, "apps/v1", "apps/v2"), "apps/v2 is not known; use apps/v1"},
		{workloads, edit(deployment, "Deployment", "Deploymnet"), "kind: apps/v1 has no such kind"},
		{workloads, edit(deployment, "kind: Deployment\n", ""), "object web: kind is missing"},
		{workloads, edit(deployment, "apiVersion: apps/v1\n", ""), "Deployment web: apiVersion is missing"},
		{workloads, edit(deployment, "{name: web}", "{}"), "metadata.name is missing"},
		{workloads, deployment + deployment, `standard input:14: "apiVersion:" is there twice: put a line with --- between objects`},
		{workloads, "\n\n" + edit(deployment, "  template", "\ttemplate"), "standard input:8: found character that cannot start"},
		{workloads, "  " + strings.ReplaceAll(oldDeployment, "\n", "\n  ") + "\n" + deployment, "text follows the end of the object"},
		{workloads, strings.ReplaceAll("# a\n"+deployment+"---\n"+deployment, "\n", "\r"), "line endings"},
		{workloads, edit(webJSON, `"image"`, `"image":"a","image"`), "containers[0].image: duplicate"},
		{workloads, edit(webJSON, `"image"`, `"\u001b[2J"`), "\uFFFD[2J: unknown field"},
		{workloads, groupYAML, "a node group cannot be applied"},
		{workloads, "", "no workload or node in standard input"},
		{workloads, "{apiVersion: argoproj.io/v1alpha1, kind: Rollout}", "no workload or node in standard input: standard input: argoproj.io/v1alpha1 Rollout is not simulated"},
		{readGroups, edit(groupYAML, "maxNewNodes", "maxNodes"), "NodeGroup gpu: spec.maxNodes: unknown field"},
		{readGroups, edit(groupYAML, "driver", "drivr"), "NodeGroup gpu: spec.objects[0]: ResourceSlice gpus: spec.drivr: unknown field"},
		{readGroups, edit(groupYAML, "ResourceSlice", "ResourceClaim"), "a node can bring only ResourceSlice"},
		{readGroups, groupYAML + "---\n" + nodeJSON, "Node a: want kind NodeGroup"},
		{readGroups, groupYAML + "---\n" + edit(groupYAML, "2.5", "3"), "another group of that name is at standard input:1"},
		{readGroups, "# none", "no NodeGroup in standard input"},
		{cluster, "# none", "standard input: the file is empty"},
		{cluster, "NAME READY\nweb 1/1\n", `not a Kubernetes object in YAML or JSON: "NAME READY web 1/1"`},
		{cluster, edit(indented(listJSON), `"image": "db"`, `"image" "db"`), "standard input:44: invalid character"},
		{cluster, edit(indented(listJSON), `"image": "db"`, `"image": []`), "standard input:33: Pod shop/db: spec.containers[0].image: want a string"},
		{cluster, edit(podList, `"items"`, `"metadata":{"continue":"abc"},"items"`), "one page of a longer list"},
		{cluster, `{"kind":"Status","apiVersion":"v1","code":403}`, "an API server's error"},
		{cluster, `{"NodeList":null,"Error":"no quorum"}`, `the debugging snapshot failed: "no quorum"`},
		{cluster, nodeList + "==== START logs for container c\n", "cut short"},
		{cluster, "apiVersion: v1\nkind: Pod\nmetadata: {name: web}", "spec.containers is missing"},
		{cluster, edit(groupYAML, "v1beta1", "v1alpha3"), "resource.k8s.io/v1alpha3 is not known; use resource.k8s.io/v1, in which spec.devices[0].basic: unknown field"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := tryText(t, c.read, c.text)
			checkMentions(t, err, c.want)
		})
	}
}

func TestTheFirstErrorIsReported(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&text, `{"apiVersion":"v1","kind":"Node","metadata":{"name":"n%d"},"spec":{"unschedulable":%s}}`+"\n", i, []string{"true", "1"}[min(i/1400, 1)])
	}
	_, err := tryText(t, manifest.ReadCluster, text.String()+"{")
	checkMentions(t, err, "standard input:1401: Node n1400")
}

func TestLimits(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 60 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, text := range map[string]string{
		"alias bomb":       laughs,
		"aliased string":   "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 900) + "]",
		"gzip bomb":        gzipped("==== START logs for c\n") + strings.Repeat(gzipped(strings.Repeat("x", 4<<20)), 2000),
		"endless comments": strings.Repeat(gzipped(strings.Repeat("#"+strings.Repeat(" ", 99)+"\n", 1<<16)), 2000),
		"huge JSON object": `{"a":"` + strings.Repeat("x", 17<<20) + `"}`,
		"huge YAML object": "a: " + strings.Repeat("x", 17<<20),
		"huge quantity":    edit(nodeJSON, `"4"`, `"1e-999999999"`),
		"nested lists":     strings.Repeat(`{"apiVersion":"v1","kind":"List","items":[`, 12) + strings.Repeat("]}", 12),
	} {
		if _, err := tryText(t, manifest.ReadCluster, text); !errors.Is(err, manifest.ErrLimit) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	for _, open := range []string{`{"a":`, "{a: "} {
		_, err := tryText(t, manifest.ReadCluster, strings.Repeat(open, 100_000))
		checkMentions(t, err, "exceeded max depth")
	}
}

func TestWorkloadsStayAsWritten(t *testing.T) {
	const job = "---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: once-, namespace: jobs}}\n"
	set := readText(t, manifest.ReadWorkloads, deployment+job+job+`---
{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: nightly}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: quiet}}
---
{apiVersion: example.com/v1, kind: Database, metadata: {name: a}}
---
{apiVersion: example.com/v1, kind: Database, metadata: {name: b}}
---
apiVersion: v1
kind: Node
metadata: {name: a, namespace: x}
spec: {unschedulable: true, unschedulable: false}
`, manifest.WithNamespace("shop"))

	web := set.Objects[0].(*appsv1.Deployment)
	checkSame(t, "shop", web.Namespace)
	checkSame(t, nil, web.Spec.Replicas)
	checkSame(t, "", web.Spec.Template.Spec.RestartPolicy)
	checkSame(t, "hunter2", web.Spec.Template.Spec.Containers[0].Env[0].Value)
	checkSame(t, 2, len(only[*batchv1.Job](set.Objects)))
	checkSame(t, "batch/v1", set.Objects[3].(*batchv1.CronJob).APIVersion)
	checkSame(t, "", set.Objects[4].(*v1.Node).Namespace)
	checkSame(t, "standard input:15", set.Source(set.Objects[1]))
	checkSame(t, "", set.Source(&v1.Pod{}))
	checkSame(t, []string{
		"standard input: example.com/v1 Database is not simulated: any pods that it makes are left out",
		`standard input: line 30: key "unschedulable" already set in map: the last value counts`,
	}, set.Warnings)
}

func TestOlderVersionsKeepTheirMeaning(t *testing.T) {
	web := readText(t, manifest.ReadWorkloads, oldDeployment).Objects[0].(*appsv1.Deployment)
	checkSame(t, map[string]string{"app": "web"}, web.Spec.Selector.MatchLabels)
	checkSame(t, nil, web.Spec.Replicas)
	web = readText(t, manifest.ReadWorkloads, oldDeployment+"  replicas: 0").Objects[0].(*appsv1.Deployment)
	checkSame(t, new(int32(0)), web.Spec.Replicas)

	set := readText(t, manifest.ReadCluster, `
- {apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: none}, spec: {selector: {}}}
- {apiVersion: storage.k8s.io/v1beta1, kind: StorageClass, metadata: {name: disk}, provisioner: p}
- apiVersion: resource.k8s.io/v1beta1
  kind: ResourceClaim
  metadata: {name: gpu}
  spec: {devices: {requests: [{name: r, deviceClassName: gpu}]}}
- {apiVersion: scheduling.k8s.io/v1alpha2, kind: PodGroup, metadata: {name: gang}, spec: {schedulingPolicy: {gang: {minCount: 2}}}}
`)
	// An empty selector matched no pod then, and matches all now.
	checkSame(t, 1, len(only[*policyv1.PodDisruptionBudget](set.Objects)[0].Spec.Selector.MatchExpressions))
	checkSame(t, storagev1.VolumeBindingImmediate, *only[*storagev1.StorageClass](set.Objects)[0].VolumeBindingMode)
	checkSame(t, &resourcev1.ExactDeviceRequest{DeviceClassName: "gpu", AllocationMode: "ExactCount", Count: 1},
		only[*resourcev1.ResourceClaim](set.Objects)[0].Spec.Devices.Requests[0].Exactly)
	checkSame(t, []string{"standard input: scheduling.k8s.io/v1alpha2 PodGroup is read as scheduling.k8s.io/v1beta1"}, set.Warnings)
}

func TestTheSameObjectTwice(t *testing.T) {
	node := func(version, cpu string) string {
		return edit(edit(nodeJSON, `"a"`, `"a","resourceVersion":"`+version+`"`), `"4"`, cpu) + "\n"
	}
	for text, warnings := range map[string][]string{
		node("10", "8") + node("9", "2"): nil,
		node("9", "2") + node("10", "8"): nil,
		node("", "2") + node("", "8"):    {"standard input:2: Node a replaces the one at standard input:1"},
	} {
		set := readText(t, manifest.ReadCluster, text)
		checkSame(t, 1, len(set.Objects))
		checkSame(t, 8, set.Objects[0].(*v1.Node).Status.Allocatable.Cpu().Value())
		checkSame(t, warnings, set.Warnings)
	}
}

func TestGroups(t *testing.T) {
	spec := readText(t, readGroups, groupYAML).Groups[0].Spec
	checkSame(t, 20, *spec.MaxNewNodes)
	checkSame(t, 2.5, *spec.Cost)
	checkSame(t, "big", *spec.Objects[0].Object.(*resourcev1.ResourceSlice).Spec.Devices[0].Attributes["model"].StringValue)
}

func TestAutoscalerTemplatesBecomeGroups(t *testing.T) {
	const snapshot = `{"NodeList":[],"TemplateNodes":{"https://cloud.example.com/groups/pool-1":{
		"Node":{"metadata":{"name":"template"},"status":{"capacity":{"cpu":"4","pods":"10"}}},
		"Pods":[{"metadata":{"name":"agent-1","ownerReferences":[{"kind":"DaemonSet","name":"agent","controller":true}]},
			"spec":{"containers":[{"resources":{"requests":{"cpu":"500m"}}}]}}]}}}`
	for text, want := range map[string]string{
		snapshot: "pool-1: 3500m of 4 CPUs, 9 pods",
		snapshot + `{"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"name":"agent"}}`: "pool-1: 4 of 4 CPUs, 10 pods",
	} {
		set := readText(t, manifest.ReadCluster, text)
		group, status := set.Groups[0], set.Groups[0].Spec.Template.Status
		checkSame(t, want, fmt.Sprintf("%s: %s of %s CPUs, %s pods", group.Name, status.Allocatable.Cpu(), status.Capacity.Cpu(), status.Allocatable.Pods()))
		checkSame(t, 0, len(only[*v1.Pod](set.Objects))+len(only[*v1.Node](set.Objects)))
	}
}

func TestCancellingEndsABlockedRead(t *testing.T) {
	r, w := io.Pipe()
	t.Cleanup(func() { check(t, w.Close()) })
	ctx, cancel := context.WithCancel(t.Context())
	_, err := manifest.ReadCluster(ctx, []string{"-"}, manifest.WithStdin(r), manifest.WithProgress(func(int) { cancel() }))
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
