package workload_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

// Pod specs, in YAML's flow style and without the outer braces.
const (
	plain  = `containers: [{name: main, image: app}]`
	oneCPU = `containers: [{name: main, image: app, resources: {requests: {cpu: 1}}}]`
	twoCPU = `containers: [{name: main, image: app, resources: {requests: {cpu: 2}}}]`
	gpu    = plain + `, resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}]`
)

const (
	gpuTemplate = `{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: gpu},
  spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}}`
	volumeSpec = `accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}`
	withData   = `volumeClaimTemplates: [{metadata: {name: data}, spec: {` + volumeSpec + `}}]`
)

func controller(kind, name, fields, spec string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {%[4]s}}, %[3]s}}`, kind, name, fields, spec)
}

func web(replicas int, spec string) string {
	return controller("Deployment", "web", fmt.Sprint("replicas: ", replicas), spec)
}

func job(fields string) string {
	return `{apiVersion: batch/v1, kind: Job, metadata: {name: run}, spec: {template: {spec: {restartPolicy: Never, ` + plain + `}}, ` + fields + `}}`
}

func pod(name, spec string) string {
	return `{apiVersion: v1, kind: Pod, metadata: {name: ` + name + `}, spec: {` + spec + `}}`
}

func node(name, labels, spec string) string {
	return `{apiVersion: v1, kind: Node, metadata: {name: ` + name + `, labels: {` + labels + `}}, spec: {` + spec + `},
  status: {allocatable: {cpu: 4, pods: 110}}}`
}

func quota(hard string) string {
	return `{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {` + hard + `}}}`
}

func limitRange(limits string) string {
	return `{apiVersion: v1, kind: LimitRange, metadata: {name: limits}, spec: {limits: [{` + limits + `}]}}`
}

func defaultClass(provisioner, mode string) string {
	return `{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: ` + provisioner + `, volumeBindingMode: ` + mode + `,
  metadata: {name: disk, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`
}

func parse(t testing.TB, documents ...string) (objects []runtime.Object) {
	t.Helper()
	decoder := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	for _, document := range documents {
		object, _, err := decoder.Decode([]byte("---\n"+document), nil, nil)
		must(t, err)
		objects = append(objects, object)
	}
	return objects
}

// apply also checks that the input is left as it was.
func apply(t testing.TB, snap *snapshot.Snapshot, documents ...string) *workload.Result {
	t.Helper()
	objects := parse(t, documents...)
	result, err := workload.Apply(t.Context(), snap, objects...)
	must(t, err)
	equal(t, "the input afterwards", objects, parse(t, documents...))
	return result
}

// cluster applies documents to a cluster with the node "a", and runs their pods there.
func cluster(t testing.TB, documents ...string) *snapshot.Snapshot {
	t.Helper()
	snap, err := snapshot.New()
	must(t, err)
	for _, pod := range apply(t, snap, append([]string{node("a", "", "")}, documents...)...).Pods {
		must(t, snap.Add(running(pod, "a")))
	}
	return snap
}

func running(pod *v1.Pod, node string) *v1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.NodeName, pod.Status.Phase = node, v1.PodRunning
	return pod
}

func get[T snapshot.Object](t *testing.T, snap *snapshot.Snapshot, name string) T {
	t.Helper()
	object, ok := snapshot.Get[T](snap, "default", name)
	if !ok {
		t.Fatalf("the snapshot has no %T %q", object, name)
	}
	return object
}

func forget[T snapshot.Object](t *testing.T, snap *snapshot.Snapshot) {
	t.Helper()
	for _, object := range snapshot.List[T](snap) {
		must(t, snap.Forget(object))
	}
}

func names(pods []*v1.Pod) (list []string) {
	for _, pod := range pods {
		list = append(list, pod.Name)
	}
	return list
}

func cpu(pod *v1.Pod) string {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	return requests.Cpu().String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Fatalf("got %q, want it to contain %q", got, want)
	}
}
