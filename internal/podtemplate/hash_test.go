package podtemplate

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func sample() *v1.PodTemplateSpec {
	t := &v1.PodTemplateSpec{Spec: v1.PodSpec{Containers: []v1.Container{{
		Name:      "main",
		Args:      []string{"a", "b"},
		Env:       []v1.EnvVar{{Name: "MODE", Value: "fast"}},
		Resources: v1.ResourceRequirements{Requests: v1.ResourceList{"memory": resource.MustParse("1Gi")}},
	}}}}
	t.Labels = map[string]string{"app": "web", "tier": "front"}
	return t
}

func TestHash(t *testing.T) {
	type template = v1.PodTemplateSpec
	request := func(name v1.ResourceName, amount string) func(*template) {
		return func(t *template) { t.Spec.Containers[0].Resources.Requests[name] = resource.MustParse(amount) }
	}
	for name, test := range map[string]struct {
		edit    func(*template)
		changed bool
	}{
		"quantity respelt": {request("memory", "1073741824"), false},
		"quantity in Mi":   {request("memory", "1024Mi"), false},
		"empty list":       {func(t *template) { t.Spec.Tolerations = []v1.Toleration{} }, false},
		"rollout restart":  {func(t *template) { t.Annotations = map[string]string{"kubectl.kubernetes.io/restartedAt": "x"} }, false},
		"quantity":         {request("memory", "1G"), true},
		"zero request":     {request("cpu", "0"), true},
		"env value":        {func(t *template) { t.Spec.Containers[0].Env[0].Value = "slow" }, true},
		"args joined":      {func(t *template) { t.Spec.Containers[0].Args = []string{"ab"} }, true},
		"args to command":  {func(t *template) { c := &t.Spec.Containers[0]; c.Command, c.Args = c.Args, nil }, true},
		"explicit false":   {func(t *template) { t.Spec.HostUsers = new(false) }, true},
		"annotation":       {func(t *template) { t.Annotations = map[string]string{"checksum": ""} }, true},
	} {
		edited := sample()
		test.edit(edited)
		if changed := Hash(edited) != Hash(sample()); changed != test.changed {
			t.Errorf("%s: changed = %v", name, changed)
		}
	}
}

func TestHashOf(t *testing.T) {
	d := &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Template: *sample()}}
	if got, want := HashOf(d), Hash(sample()); got != want {
		t.Errorf("whole template: got %q, want %q", got, want)
	}
	d.Annotations = map[string]string{HashAnnotation: "recorded"}
	if got := HashOf(d); got != "recorded" {
		t.Errorf("trimmed template: got %q", got)
	}
	if got := HashOf(&v1.Pod{}); got != "" {
		t.Errorf("pod: got %q", got)
	}
}
