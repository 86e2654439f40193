package nodegroup_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/nodegroup"
)

const driverKey = "lvm.example.com/node"

func node(name string, labels ...string) *v1.Node {
	n := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name, driverKey: name}}}
	for label := range slices.Chunk(labels, 2) {
		n.Labels[label[0]] = label[1]
	}
	n.Status.Allocatable = v1.ResourceList{"cpu": resource.MustParse("3900m"), "memory": resource.MustParse("16Gi"), "pods": resource.MustParse("110")}
	return n
}

func slice(name, node string, generation, count int64) *resourcev1.ResourceSlice {
	return &resourcev1.ResourceSlice{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: resourcev1.ResourceSliceSpec{
		Driver: "gpu.example.com", NodeName: &node, Devices: []resourcev1.Device{{Name: "gpu-0"}},
		Pool: resourcev1.ResourcePool{Name: node, Generation: generation, ResourceSliceCount: count},
	}}
}

func volume(name, class, node string) *v1.PersistentVolume {
	return &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.PersistentVolumeSpec{
		StorageClassName: class,
		Capacity:         v1.ResourceList{"storage": resource.MustParse("10Gi")},
		ClaimRef:         &v1.ObjectReference{Name: "used"},
		NodeAffinity: &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{
			MatchExpressions: []v1.NodeSelectorRequirement{{Key: v1.LabelHostname, Operator: v1.NodeSelectorOpIn, Values: []string{node}}},
		}}}},
	}}
}

func capacity(node string) *storagev1.CSIStorageCapacity {
	return &storagev1.CSIStorageCapacity{
		ObjectMeta: metav1.ObjectMeta{Name: "free"}, StorageClassName: "lvm", Capacity: new(resource.MustParse("90Gi")),
		NodeTopology: &metav1.LabelSelector{MatchLabels: map[string]string{driverKey: node}},
	}
}

func csiNode(node string) *storagev1.CSINode {
	return &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: node}}
}

func group(objects ...runtime.Object) *nodegroup.NodeGroup {
	g := &nodegroup.NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}, Spec: nodegroup.Spec{Template: *node("gpu", "pool", "gpu")}}
	for _, object := range objects {
		g.Spec.Objects = append(g.Spec.Objects, runtime.RawExtension{Object: object})
	}
	return g
}

// describe says what each object is called and which node it points at.
func describe(objects []runtime.Object) (lines []string) {
	for _, object := range objects {
		switch o := object.(type) {
		case *resourcev1.ResourceSlice:
			lines = append(lines, fmt.Sprintf("slice %s on %s in pool %s", o.Name, *o.Spec.NodeName, o.Spec.Pool.Name))
		case *storagev1.CSINode:
			lines = append(lines, "csinode "+o.Name)
		case *v1.PersistentVolume:
			on := o.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions[0].Values
			lines = append(lines, fmt.Sprintf("volume %s on %s, %s, claimed %t", o.Name, on, o.Status.Phase, o.Spec.ClaimRef != nil))
		case *storagev1.CSIStorageCapacity:
			lines = append(lines, fmt.Sprintf("capacity %s on %s: %s", o.Name, o.NodeTopology.MatchLabels[driverKey], o.Capacity))
		}
	}
	return lines
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func TestStamp(t *testing.T) {
	g := group(slice("gpus", "gpu", 1, 1), csiNode("gpu"), volume("disk", "local", "gpu"), capacity("gpu"))
	before := g.DeepCopy()
	if err := g.Validate(); err != nil {
		t.Fatal(err)
	}
	n, objects := g.Stamp("n1")
	equal(t, "labels", n.Labels, map[string]string{v1.LabelHostname: "n1", driverKey: "n1", "pool": "gpu"})
	equal(t, "objects", describe(objects), []string{
		"slice n1-gpus on n1 in pool n1", "csinode n1", "volume n1-disk on [n1], Available, claimed false", "capacity n1-free on n1: 90Gi",
	})
	other, _ := g.Stamp("n2")
	equal(t, "same UID", other.UID == n.UID, false)
	equal(t, "the group", g, before)
	equal(t, "size", math.Round(g.Size()*10), 259)
}

func TestValidate(t *testing.T) {
	type groups = []*nodegroup.NodeGroup
	edited := func(edit func(*nodegroup.NodeGroup)) *nodegroup.NodeGroup {
		g := group()
		edit(g)
		return g
	}
	for want, set := range map[string]groups{
		"status.allocatable: Required": {edited(func(g *nodegroup.NodeGroup) { g.Spec.Template.Status.Allocatable = nil })},
		"allocatable[pods]":            {edited(func(g *nodegroup.NodeGroup) { delete(g.Spec.Template.Status.Allocatable, "pods") })},
		"spec.maxNewNodes":             {edited(func(g *nodegroup.NodeGroup) { g.Spec.MaxNewNodes = new(-1) })},
		"spec.cost: Invalid":           {edited(func(g *nodegroup.NodeGroup) { g.Spec.Cost = new(math.NaN()) })},
		"taints[0].effect":             {edited(func(g *nodegroup.NodeGroup) { g.Spec.Template.Spec.Taints = []v1.Taint{{Key: "k"}} })},
		`"gpu": it has no spec.cost`:   {group(), edited(func(g *nodegroup.NodeGroup) { g.Name, g.Spec.Cost = "b", new(1.0) })},
		"used twice":                   {group(), group()},
		`pool "gpu" is incomplete`:     {group(slice("a", "gpu", 1, 2))},
		`Unsupported value: "Pod"`:     {group(&v1.Pod{})},
		"objects[1]: Duplicate":        {group(csiNode("a"), csiNode("b"))},
		"objects[0].spec.nodeAffinity": {group(volume("disk", "local", "elsewhere"))},
		"objects[0].nodeTopology":      {group(capacity("elsewhere"))},
	} {
		if err := nodegroup.Validate(set); !errors.Is(err, nodegroup.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestNameOf(t *testing.T) {
	const machine, zone = v1.LabelInstanceTypeStable, v1.LabelTopologyZone
	for want, labels := range map[string][]string{
		"web-z1":                  {"eks.amazonaws.com/nodegroup", "web", machine, "m5", zone, "z1"},
		"spot-m5":                 {"karpenter.sh/nodepool", "spot", machine, "m5"},
		"m5-z1":                   {machine, "m5", zone, "z1"},
		"4cpu-16gi":               nil,
		"control-plane-4cpu-16gi": {"node-role.kubernetes.io/control-plane", ""},
	} {
		equal(t, "name", nodegroup.NameOf(node("a", labels...), ""), want)
	}
	equal(t, "by a label", nodegroup.NameOf(node("a", "team", "red", zone, "z1"), "team"), "red-z1")
	equal(t, "without that label", nodegroup.NameOf(node("a", zone, "z1"), "team"), "")
}

func TestInfer(t *testing.T) {
	dedicated := v1.Taint{Key: "gpu", Effect: v1.TaintEffectNoSchedule}
	leaving, healthy, lone := node("a", v1.LabelTopologyZone, "z1"), node("b", v1.LabelTopologyZone, "z1"), node("c", v1.LabelTopologyZone, "z2")
	leaving.Spec.Unschedulable = true
	lone.Spec = v1.NodeSpec{Unschedulable: true, Taints: []v1.Taint{
		{Key: v1.TaintNodeNotReady, Effect: v1.TaintEffectNoExecute}, dedicated, {Key: "ToBeDeletedByClusterAutoscaler", Effect: v1.TaintEffectNoSchedule},
	}}
	objects := []runtime.Object{
		leaving, healthy, lone, slice("stale", "b", 1, 1), slice("gpus", "b", 2, 1), csiNode("b"), capacity("b"),
		volume("disk", "local", "b"), volume("theirs", "local", "a"), volume("carved", "lvm", "b"),
		&storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: "lvm"}, Provisioner: "lvm.example.com"},
	}
	groups, err := nodegroup.Infer(objects, "")
	if err != nil || len(groups) != 2 {
		t.Fatal(groups, err)
	}
	_, brought := groups[0].Stamp("n")
	equal(t, "objects", describe(brought), []string{
		"slice n-gpus on n in pool n", "csinode n", "volume n-disk on [n], Available, claimed false", "capacity n-free on n: 100Gi",
	})
	n, _ := groups[1].Stamp("n")
	equal(t, "spec", n.Spec, v1.NodeSpec{Taints: []v1.Taint{dedicated}})

	slices.Reverse(objects)
	again, _ := nodegroup.Infer(objects, "")
	equal(t, "from another order", again, groups)

	if _, err := nodegroup.Infer(objects, "typo"); !errors.Is(err, nodegroup.ErrNoNodes) {
		t.Errorf("an unknown label gave %v", err)
	}
	if _, err := nodegroup.Infer([]runtime.Object{healthy, slice("half", "b", 1, 2)}, ""); !errors.Is(err, nodegroup.ErrInvalid) {
		t.Errorf("an incomplete pool gave %v", err)
	}
}
