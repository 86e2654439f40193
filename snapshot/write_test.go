package snapshot_test

import (
	"errors"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
)

func wantHolds(t *testing.T, snap *snapshot.Snapshot, objects ...runtime.Object) {
	t.Helper()
	if diff := tu.Diff(tu.Snapshot(t, objects...), snap); diff != "" {
		t.Errorf("the snapshot differs (-want +got):\n%s", diff)
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("error = %v, want %v", got, want)
	}
}

func TestFailedWriteChangesNothing(t *testing.T) {
	type write = func(*snapshot.Snapshot, ...runtime.Object) error
	node, fresh, edited := tu.Node("a"), tu.Pod("new", tu.On("a")), tu.Node("a", tu.Cordoned())
	for name, test := range map[string]struct {
		write   write
		objects []runtime.Object
		want    error
	}{
		"add what exists":        {(*snapshot.Snapshot).Add, []runtime.Object{fresh, node}, snapshot.ErrExists},
		"add twice":              {(*snapshot.Snapshot).Add, []runtime.Object{fresh, fresh}, snapshot.ErrExists},
		"update what is missing": {(*snapshot.Snapshot).Update, []runtime.Object{edited, fresh}, snapshot.ErrNotFound},
		"remove what is missing": {(*snapshot.Snapshot).Remove, []runtime.Object{node, fresh}, snapshot.ErrNotFound},
		"forget what is missing": {(*snapshot.Snapshot).Forget, []runtime.Object{node, fresh}, snapshot.ErrNotFound},
		"put another kind":       {(*snapshot.Snapshot).Put, []runtime.Object{fresh, &v1.Secret{}}, snapshot.ErrUnsupported},
		"put nil":                {(*snapshot.Snapshot).Put, []runtime.Object{fresh, nil}, snapshot.ErrUnsupported},
		"put a nil pod":          {(*snapshot.Snapshot).Put, []runtime.Object{fresh, (*v1.Pod)(nil)}, snapshot.ErrInvalid},
		"put no name":            {(*snapshot.Snapshot).Put, []runtime.Object{fresh, &v1.Pod{}}, snapshot.ErrInvalid},
		"sync an old one twice":  {(*snapshot.Snapshot).Sync, []runtime.Object{fresh, edited, node}, snapshot.ErrExists},
		"sync a new one twice":   {(*snapshot.Snapshot).Sync, []runtime.Object{edited, fresh, fresh}, snapshot.ErrExists},
		"sync another kind":      {(*snapshot.Snapshot).Sync, []runtime.Object{fresh, &v1.Secret{}}, snapshot.ErrUnsupported},
	} {
		t.Run(name, func(t *testing.T) {
			snap := tu.Snapshot(t, node)
			wantError(t, test.write(snap, test.objects...), test.want)
			wantHolds(t, snap, node)
		})
	}
	t.Run("first sync", func(t *testing.T) {
		snap := tu.Snapshot(t)
		wantError(t, snap.Sync(node, fresh, node), snapshot.ErrExists)
		wantHolds(t, snap)
	})
}

func TestPodWithoutUIDIsCopied(t *testing.T) {
	pod := tu.Pod("a")
	pod.UID = ""
	stored, _ := snapshot.Get[*v1.Pod](tu.Snapshot(t, pod), "default", "a")
	if pod.UID != "" || stored.UID == "" {
		t.Errorf("the caller's pod has the UID %q and the stored one %q", pod.UID, stored.UID)
	}
}

func TestPodsTakeRoomOnlyWhileTheyAndTheirNodeAreThere(t *testing.T) {
	done := tu.Pod("done", tu.On("a"), tu.Requests("cpu=2"))
	done.Status.Phase = v1.PodSucceeded
	snap := tu.Snapshot(t, done, tu.Pod("db", tu.On("a"), tu.Requests("cpu=1"), tu.Mounts("data")))
	for range 2 {
		if snap.StorageInfos().IsPVCUsedByPods("default/data") {
			t.Error("a pod on a missing node uses its claim")
		}
		tu.Must(t, snap.Add(tu.Node("a")))
		if cpu, pods := snap.Node("a").Requested.MilliCPU, snap.PodsOn("a"); cpu != 1000 || len(pods) != 2 || !snap.StorageInfos().IsPVCUsedByPods("default/data") {
			t.Errorf("the node has %d pods and %dm CPU in use, want 2, 1000m and the claim", len(pods), cpu)
		}
		tu.Must(t, snap.Forget(tu.Node("a")))
	}
}

func attachment(node, volume string) *storagev1.VolumeAttachment {
	return &storagev1.VolumeAttachment{ObjectMeta: metav1.ObjectMeta{Name: node + volume}, Spec: storagev1.VolumeAttachmentSpec{
		NodeName: node, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume},
	}}
}

func TestRemoveNodeTakesWhatBelongsToIt(t *testing.T) {
	belongings := func(node string) []runtime.Object {
		return []runtime.Object{tu.Node(node), tu.Pod(node, tu.On(node)), tu.Devices(node, 1), tu.CSINode(node, 1), attachment(node, "pv")}
	}
	snap := tu.Snapshot(t, slices.Concat(belongings("a"), belongings("b"))...)
	tu.Must(t, snap.Remove(tu.Node("a")))
	wantHolds(t, snap, belongings("b")...)
}

func TestLastPodReleasesSharedClaimsAndVolumes(t *testing.T) {
	pods := tu.Pods("train", 2, tu.On("a"), tu.Claims("gpu"), tu.Mounts("data"))
	gpu := tu.Allocate(tu.DeviceClaim("gpu", "gpu", 1), pods[0], "gpu-0")
	gpu.Status.ReservedFor = append(gpu.Status.ReservedFor, resourcev1.ResourceClaimConsumerReference{Resource: "pods", Name: pods[1].Name, UID: pods[1].UID})
	data, pv := tu.VolumeClaim("data", "local", "1Gi"), tu.Volume("pv", "local", "1Gi", nil)
	tu.BindVolume(data, pv)
	snap := tu.Snapshot(t, tu.Node("a"), pods[0], pods[1], gpu, data, pv, attachment("a", "pv"))

	tu.Must(t, snap.Remove(pods[0]))
	wantHolds(t, snap, tu.Node("a"), pods[1], tu.Allocate(tu.DeviceClaim("gpu", "gpu", 1), pods[1], "gpu-0"), data, pv, attachment("a", "pv"))
	tu.Must(t, snap.Remove(pods[1]))
	wantHolds(t, snap, tu.Node("a"), tu.DeviceClaim("gpu", "gpu", 1), data, pv)
}

func TestRemovePodDeletesTheClaimsThatItOwns(t *testing.T) {
	pod := tu.Pod("job", tu.Claims("gpu"))
	pod.Spec.Volumes = []v1.Volume{{Name: "tmp", VolumeSource: v1.VolumeSource{Ephemeral: &v1.EphemeralVolumeSource{}}}}
	gpu, tmp := tu.DeviceClaim("gpu", "gpu", 1), tu.VolumeClaim("job-tmp", "local", "1Gi")
	gpu.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pod, v1.SchemeGroupVersion.WithKind("Pod"))}
	tmp.OwnerReferences = gpu.OwnerReferences
	snap := tu.Snapshot(t, pod, gpu, tmp)
	tu.Must(t, snap.Remove(pod))
	wantHolds(t, snap)
}
