package manifest_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/nodedeclaredfeatures/features"
	"k8s.io/component-helpers/nodedeclaredfeatures/types"
	resourcehelper "k8s.io/component-helpers/resource"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/validation"

	"github.com/kube-whatif/whatif/internal/podtemplate"
	"github.com/kube-whatif/whatif/internal/trim"
	"github.com/kube-whatif/whatif/manifest"
)

var fixtures = []string{"testdata/cluster.yaml", "testdata/pod.yaml"}

// podsAndTemplates returns the fixtures' pods, and then a pod from each template.
func podsAndTemplates(t *testing.T, opts ...manifest.Option) []*v1.Pod {
	t.Helper()
	objects := read(t, manifest.ReadCluster, fixtures, opts...).Objects
	pods := only[*v1.Pod](objects)
	for _, d := range only[*appsv1.Deployment](objects) {
		template := d.Spec.Template.DeepCopy()
		template.Name, template.Namespace = d.Name, d.Namespace
		pod := &v1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		corev1.SetObjectDefaults_Pod(pod)
		pods = append(pods, pod)
	}
	return pods
}

func TestTrimmingKeepsWhatTheSchedulerReads(t *testing.T) {
	facts := func(pods []*v1.Pod) (facts []string) {
		for _, pod := range pods {
			requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{UseStatusResources: true})
			fact := fmt.Sprintf("%s: %s", pod.Name, requests.Cpu())
			for _, feature := range features.AllFeatures {
				if feature.InferForScheduling(&types.PodInfo{Spec: &pod.Spec}) {
					fact += " " + feature.Name()
				}
			}
			for _, port := range pod.Spec.Containers[0].Ports {
				if port.HostPort != 0 {
					fact += fmt.Sprint(" :", port.HostPort)
				}
			}
			facts = append(facts, fact)
		}
		return facts
	}
	whole := facts(podsAndTemplates(t, manifest.WithoutTrimming()))
	checkSame(t, whole, facts(podsAndTemplates(t)))
	checkSame(t, 5, len(strings.Fields(whole[0]))) // the fixture needs three features
	checkSame(t, "agent: 50m :9100", whole[2])
}

func TestTrimmingKeepsWhatDrainReads(t *testing.T) {
	pods := podsAndTemplates(t)
	resizing, web, agent := pods[0], pods[1], pods[2]
	checkSame(t, 2, len(resizing.Status.Conditions))
	checkSame(t, []string{"cluster-autoscaler.kubernetes.io/safe-to-evict"}, slices.Collect(maps.Keys(web.Annotations)))
	checkSame(t, []string{"karpenter.sh/do-not-disrupt"}, slices.Collect(maps.Keys(agent.Annotations)))
	checkSame(t, []v1.Volume{{Name: "cache", VolumeSource: v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}}}, web.Spec.Volumes)
	checkSame(t, "ReplicaSet", web.OwnerReferences[0].Kind)
	checkSame(t, v1.PodReady, web.Status.Conditions[0].Type)
	checkSame(t, "2026-03-01 10:00:00 +0000 UTC", web.Status.StartTime.UTC().String())
}

func TestTrimmedPodsAreValid(t *testing.T) {
	for _, pod := range podsAndTemplates(t) {
		var internal core.Pod
		check(t, corev1.Convert_v1_Pod_To_core_Pod(pod, &internal, nil))
		// Given as its own old state, a pod may use the features that it uses.
		options := podutil.GetValidationOptionsFromPodSpecAndMeta(&internal.Spec, &internal.Spec, &internal.ObjectMeta, &internal.ObjectMeta)
		options.ResourceIsPod = true
		if errs := validation.ValidatePodCreate(&internal, options); len(errs) > 0 {
			t.Errorf("%s: %v", pod.Name, errs)
		}
	}
}

func TestTrimmingKeepsTheHashOfTheWholeTemplate(t *testing.T) {
	hash := func(text string, opts ...manifest.Option) string {
		return podtemplate.HashOf(readText(t, manifest.ReadCluster, text, opts...).Objects[0].(*appsv1.Deployment))
	}
	checkSame(t, hash(deployment, manifest.WithoutTrimming()), hash(deployment))
	if hash(deployment) == hash(edit(deployment, "hunter2", "hunter3")) {
		t.Error("a changed variable does not show")
	}
	stale := edit(deployment, "{name: web}", "{name: web, annotations: {"+podtemplate.HashAnnotation+": old}}")
	checkSame(t, nil, readText(t, manifest.ReadWorkloads, stale).Objects[0].(*appsv1.Deployment).Annotations)
}

func TestSkippingAndSharingChangeNoValue(t *testing.T) {
	sibling := func(name, from, to string) string {
		return "\n---\n" + edit(edit(readFile("testdata/pod.yaml"), "x7k2p", name), from, to)
	}
	text := readFile("testdata/cluster.yaml") + sibling("a", "", "") + sibling("b", "", "") +
		sibling("c", "cpu: 250m", "cpu: 300m") + sibling("d", "allocatedResources: {cpu: 100m", "allocatedResources: {cpu: 1") +
		sibling("e", "part-of: shop", "part-of: other") + sibling("f", "tolerationSeconds: 300", "tolerationSeconds: 30")
	want := only[*v1.Pod](readText(t, manifest.ReadCluster, text, manifest.WithoutTrimming()).Objects)
	for _, pod := range want {
		trim.Object(pod)
	}
	got := only[*v1.Pod](readText(t, manifest.ReadCluster, text).Objects)
	checkSame(t, want, got)
	if reflect.ValueOf(got[1].Spec.Containers).Pointer() != reflect.ValueOf(got[2].Spec.Containers).Pointer() {
		t.Error("replicas do not share their containers")
	}
}
