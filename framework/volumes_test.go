package framework_test

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

// wantPlainBindings finds a pod its node three times in both modes, and then binds it.
func wantPlainBindings(t *testing.T, config string, objects []runtime.Object, pod *v1.Pod) {
	t.Helper()
	run := func(options ...framework.Option) (got string) {
		snap := tu.Snapshot(t, objects...)
		f, err := framework.New(snap, append(options, withConfig(t, config))...)
		tu.Must(t, err)
		defer f.Close()
		for i := range 3 {
			cycle, err := f.Begin(t.Context(), pod)
			tu.Must(t, err)
			node, err := cycle.Find(framework.Search{})
			tu.Must(t, err)
			if got += node.Node().Name + " "; i < 2 {
				continue
			}
			b, err := cycle.Bind(node)
			tu.Must(t, err)
			got += b.Rejected.Message()
			for _, claim := range snapshot.List[*v1.PersistentVolumeClaim](snap) {
				got += fmt.Sprint(claim.Spec.VolumeName, claim.Annotations)
			}
		}
		return got
	}
	if got, want := run(), run(framework.Plain()); got != want {
		t.Errorf("the fast path says %q, and plain mode %q", got, want)
	}
}

func TestVolumeBindingThatDoesNotFilterReservesNothing(t *testing.T) {
	const config = "profiles:\n- plugins: {filter: {disabled: [{name: VolumeBinding}]}}\n"
	wantPlainBindings(t, config, twoZones(tu.StaticStorageClass("disk"), tu.VolumeClaim("new", "disk", "1Gi")), pod(tu.Mounts("new")))
}

// The plugin crashes if it scores a capacity that states only its largest volume.
func TestVolumesAreScoredOnlyWhenAsked(t *testing.T) {
	class := tu.StorageClass("disk")
	driver := &storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: class.Provisioner}, Spec: storagev1.CSIDriverSpec{StorageCapacity: new(true)}}
	capacity := &storagev1.CSIStorageCapacity{
		ObjectMeta: metav1.ObjectMeta{Name: "pool", Namespace: "default"}, StorageClassName: "disk",
		NodeTopology: &metav1.LabelSelector{}, MaximumVolumeSize: new(resource.MustParse("9Gi")),
	}
	storage, p := cluster(class, driver, capacity, tu.VolumeClaim("new", "disk", "1Gi")), pod(tu.Mounts("new"))
	t.Run("one feasible node", func(t *testing.T) { wantPlainBindings(t, "", append(zones("a"), storage...), p) })
	t.Run("score disabled", func(t *testing.T) {
		wantPlainBindings(t, "profiles:\n- plugins: {score: {disabled: [{name: VolumeBinding}]}}\n", twoZones(storage...), p)
	})
	t.Run("scored", func(t *testing.T) {
		inBothModes(t, twoZones(storage...), func(t *testing.T, sim *simulator.Simulator) {
			_, err := sim.Schedule(t.Context(), p)
			wantErrorText(t, err, "kube-scheduler would crash")
		})
	})
}

func TestVolumePatternsNoticeEphemeralClaims(t *testing.T) {
	holder := running("db", "a", func(pod *v1.Pod) {
		pod.Spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{Ephemeral: &v1.EphemeralVolumeSource{VolumeClaimTemplate: &v1.PersistentVolumeClaimTemplate{}}}}}
	})
	claim := tu.VolumeClaim(holder.Name+"-data", "disk", "1Gi")
	claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: holder.Name, UID: holder.UID, Controller: new(true)}}
	with := func(more ...runtime.Object) []runtime.Object {
		return append(twoZones(tu.StorageClass("disk"), tu.CSINode("a", 1), holder, tu.VolumeClaim("new", "disk", "1Gi")), more...)
	}
	fresh := pod(tu.Mounts("new"))
	testChanges(t, map[string]change{
		"one that comes":          {objects: with(), pod: fresh, put: cluster(claim)},
		"one that goes":           {objects: with(claim), pod: fresh, forget: cluster(claim)},
		"one that the pod mounts": {objects: with(claim), pod: fresh, other: pod(tu.Mounts(claim.Name))},
	})
}
