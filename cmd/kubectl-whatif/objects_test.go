package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/kube-whatif/whatif/nodegroup"
	tu "github.com/kube-whatif/whatif/testutils"
)

// add writes an object to the next file in a folder, so that a script needs one
// line for each.
//
//	add DIR KIND NAME [KEY=VALUE]... ['{YAML}']
//
// The YAML overlays a node, a pod's spec or, for other kinds, the whole object.
// A node has 4 CPUs, and a pod the label app=NAME, or that of its owner.
func add(ts *testscript.TestScript, _ bool, args []string) {
	dir := ts.MkAbs(args[0])
	r := recipe{ts: ts, name: args[2], keys: map[string]string{}}
	for _, arg := range args[3:] {
		if strings.HasPrefix(arg, "{") {
			r.overlay = arg
		} else {
			key, value, _ := strings.Cut(arg, "=")
			r.keys[key] = value
		}
	}
	text, err := yaml.Marshal(r.typed(r.object(args[1])))
	ts.Check(err)
	ts.Check(os.MkdirAll(dir, 0o700))
	earlier, err := os.ReadDir(dir)
	ts.Check(err)
	ts.Check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%02d.yaml", len(earlier))), text, 0o600))
}

type recipe struct {
	ts            *testscript.TestScript
	name, overlay string
	keys          map[string]string
}

func (r recipe) object(kind string) runtime.Object {
	meta, n := metav1.ObjectMeta{Name: r.name, UID: types.UID(r.name)}, int32(r.number("n", "1"))
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": r.name}}
	switch kind {
	case "node":
		return r.node()
	case "group":
		return r.group(n)
	case "pod":
		return r.pod()
	case "deployment":
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &n, Selector: selector, Template: r.template()}}
	case "replicaset":
		return &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: &n, Selector: selector, Template: r.template()}}
	case "daemonset":
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: r.template()}}
	case "statefulset":
		claims := []v1.PersistentVolumeClaim{*tu.VolumeClaim("data", r.keys["class"], "1Gi")}
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: &n, Selector: selector, Template: r.template(), VolumeClaimTemplates: claims}}
	case "devices":
		return tu.Devices(r.name, int(n))
	case "deviceclass":
		return overlaid(r, tu.DeviceClass(r.name))
	case "csinode":
		return tu.CSINode(r.name, n)
	case "storageclass":
		return overlaid(r, tu.StorageClass(r.name))
	case "volume":
		return overlaid(r, localVolume(r.name, r.keys["on"]))
	case "claim":
		return overlaid(r, tu.VolumeClaim(r.name, r.keys["class"], "1Gi"))
	case "budget":
		return tu.Budget(r.name, "app="+r.name, n)
	}
	r.ts.Fatalf("add: unknown kind %s", kind)
	return nil
}

func overlaid[T any](r recipe, value *T) *T {
	r.ts.Check(yaml.UnmarshalStrict([]byte(r.overlay), value))
	return value
}

func (r recipe) typed(object runtime.Object) runtime.Object {
	kind := nodegroup.GroupVersion.WithKind("NodeGroup")
	if kinds, _, err := scheme.Scheme.ObjectKinds(object); err == nil {
		kind = kinds[0]
	}
	object.GetObjectKind().SetGroupVersionKind(kind)
	return object
}

func (r recipe) number(key, fallback string) float64 {
	n, err := strconv.ParseFloat(cmp.Or(r.keys[key], fallback), 64)
	r.ts.Check(err)
	return n
}

func (r recipe) node() *v1.Node {
	node := tu.Node(r.name, tu.Allocatable("cpu="+cmp.Or(r.keys["cpu"], "4")))
	if zone := r.keys["zone"]; zone != "" {
		tu.Zone(zone)(node)
	}
	return overlaid(r, node)
}

// group's nodes each bring n of what the key "brings" names.
func (r recipe) group(n int32) *nodegroup.NodeGroup {
	group := tu.NodeGroup(r.node())
	brought := map[string]runtime.Object{"devices": tu.Devices(r.name, int(n)), "attachments": tu.CSINode(r.name, n), "volume": localVolume(r.name, r.name)}
	if object := brought[r.keys["brings"]]; object != nil {
		group.Spec.Objects = []runtime.RawExtension{{Object: r.typed(object)}}
	}
	if r.keys["cost"] != "" {
		group.Spec.Cost = new(r.number("cost", ""))
	}
	return group
}

func localVolume(name, node string) *v1.PersistentVolume {
	return tu.Volume(name, "local", "1Gi", tu.NodesWith(v1.LabelHostname, node))
}

func (r recipe) template() v1.PodTemplateSpec {
	pod := r.pod()
	return v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec}
}

func (r recipe) pod() *v1.Pod {
	kind, owner, owned := strings.Cut(r.keys["of"], "/")
	app := "app=" + cmp.Or(owner, r.name)
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: r.name, Namespace: r.keys["in"]}}
	pod.Spec.Containers = []v1.Container{{Name: "app", Image: "app"}}
	overlaid(r, &pod.Spec)
	tu.Labels(app)(pod)
	if owned {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: owner, UID: types.UID(owner), Controller: new(true)}}
	}
	for key, option := range map[string]func(string) tu.PodOption{
		"cpu":    func(cpu string) tu.PodOption { return tu.Requests("cpu=" + cpu) },
		"on":     tu.On,
		"mounts": tu.Mounts,
		"spread": func(key string) tu.PodOption { return tu.Spread(key, 1, app) },
		"apart":  func(key string) tu.PodOption { return tu.AntiAffinity(key, app) },
		"near":   func(other string) tu.PodOption { return tu.Affinity(v1.LabelHostname, "app="+other) },
	} {
		if value := r.keys[key]; value != "" {
			option(value)(pod)
		}
	}
	if template := r.keys["devices"]; template != "" {
		pod.Spec.ResourceClaims = []v1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: &template}}
	}
	pod.Status.Phase = cmp.Or(v1.PodPhase(r.keys["phase"]), pod.Status.Phase)
	return pod
}
