package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kube-whatif/whatif/e2e/controlplane"
	"github.com/kube-whatif/whatif/manifest"
	"github.com/kube-whatif/whatif/snapshot"
	tu "github.com/kube-whatif/whatif/testutils"
	"github.com/kube-whatif/whatif/workload"
)

// Each file in testdata/workloads is a series of applies, and each of those starts
// with a line that says what it does.
var stepLine = regexp.MustCompile(`(?m)^--- # (\d+) new, (\d+) removed, (\d+) refused.*\n`)

// TestWorkloads compares the pods and claims that package workload makes, field
// by field, with those that the controllers and the API server make.
func TestWorkloads(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob("testdata/workloads/*.yaml")
	if len(files) == 0 {
		t.Fatal("no test files", err)
	}
	c := start(t, controlplane.Options{})
	for _, file := range files {
		c.run(filepath.Base(file), func(c *cluster) {
			text, err := os.ReadFile(file)
			tu.Must(c.t, err)
			c.apply(tu.Node("a", tu.Allocatable("cpu=64,memory=256Gi"), tu.NodeLabels("sandbox=yes")))
			steps := stepLine.Split(string(text), -1)[1:]
			if len(steps) == 0 {
				c.t.Fatal("no steps")
			}
			for i, line := range stepLine.FindAllString(string(text), -1) {
				set, err := manifest.ReadWorkloads(c.t.Context(), []string{"-"}, manifest.WithStdin(strings.NewReader(steps[i])))
				tu.Must(c.t, err)
				r := c.expands(set.Objects)
				if counts := fmt.Sprintf("# %d new, %d removed, %d refused", len(r.Pods)+len(r.DaemonPods), len(r.Removed), len(r.Refused)); !strings.Contains(line, counts) {
					c.t.Fatalf("%sgot %s", line, counts)
				}
			}
		})
	}
}

// expands applies objects to a snapshot and to the cluster, and compares all their pods.
func (c *cluster) expands(objects []runtime.Object) *workload.Result {
	c.t.Helper()
	p := c.predict(c.read(manifest.WithoutTrimming()), objects...)
	c.apply(objects...)
	for _, object := range objects {
		if cron, ok := object.(*batchv1.CronJob); ok {
			c.makeDue(cron)
		}
	}
	c.reaches(p.outcome())

	var pods []*v1.Pod
	for _, pod := range snapshot.List[*v1.Pod](p.snap) {
		if pod.Spec.NodeName != "" {
			pods = append(pods, pod)
		}
	}
	for _, placement := range p.Unplaced() {
		pods = append(pods, placement.Pod)
	}
	expected := c.forms(p.snap, pods)
	c.until(0, func(context.Context) error {
		return differ(expected, c.forms(c.read(manifest.WithoutTrimming()).Snapshot(), c.pods()), cmpopts.EquateEmpty())
	})
	for _, refusal := range p.applied.Refused {
		c.complains(refusal.Reason)
	}
	return p.applied
}

// makeDue has a yearly CronJob run now, as one that has missed its time.
func (c *cluster) makeDue(cron *batchv1.CronJob) {
	patch := fmt.Appendf(nil, `{"status": {"lastScheduleTime": %q}}`, time.Now().AddDate(-2, 0, 0).Format(time.RFC3339))
	_, err := c.client.BatchV1().CronJobs(metav1.NamespaceDefault).Patch(c.t.Context(), cron.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	tu.Must(c.t, err)
}

// complains waits for a controller to report the cause that ends a refusal's reason.
func (c *cluster) complains(reason string) {
	c.t.Helper()
	cause := ownWords.ReplaceAllString(reason, "")
	c.until(0, func(ctx context.Context) error {
		events, err := c.client.CoreV1().Events("").List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
		tu.Must(c.t, err)
		var messages []string
		for i := range events.Items {
			messages = append(messages, events.Items[i].Message)
		}
		if all := strings.Join(messages, "\n"); !strings.Contains(all, cause) {
			return fmt.Errorf("no warning says %q:\n%s", cause, all)
		}
		return nil
	})
}

// ownWords are what a refusal puts before the API server's, to name the object at fault.
var ownWords = regexp.MustCompile(`^((volume|LimitRange|invalid with) [^:]*: )+`)

// A form is a pod or a claim, less what differs from one cluster to the next.
type form struct {
	Owner               string
	Labels, Annotations map[string]string
	QOS                 v1.PodQOSClass
	Pod                 *v1.PodSpec
	Volume              *v1.PersistentVolumeClaimSpec
	Devices             *resourcev1.ResourceClaimSpec
	Claims              []form
}

// chosen are the labels whose values come from hashes, UIDs or the clock.
var chosen = []string{appsv1.DefaultDeploymentUniqueLabelKey, appsv1.ControllerRevisionHashLabelKey, batchv1.ControllerUidLabel, batchv1.JobNameLabel}

func (c *cluster) forms(snap *snapshot.Snapshot, pods []*v1.Pod) []form {
	byText := map[string]form{}
	for _, pod := range pods {
		encoded, err := json.Marshal(formOf(snap, pod))
		tu.Must(c.t, err)
		text := string(encoded)
		for _, label := range chosen {
			if value := pod.Labels[label]; value != "" {
				text = strings.ReplaceAll(text, strconv.Quote(value), strconv.Quote(label))
			}
		}
		var f form
		tu.Must(c.t, json.Unmarshal([]byte(text), &f))
		byText[text+pod.Name] = f
	}
	var sorted []form
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		sorted = append(sorted, byText[text])
	}
	return sorted
}

func formOf(snap *snapshot.Snapshot, pod *v1.Pod) form {
	pod = pod.DeepCopy()
	// Left to the cluster, since scheduling reads none of it.
	pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "", ""
	delete(pod.Annotations, "kubernetes.io/limit-ranger")
	for i := range pod.Spec.Containers {
		env := &pod.Spec.Containers[i].Env
		*env = slices.DeleteFunc(*env, func(v v1.EnvVar) bool { return v.Name == "JOB_COMPLETION_INDEX" })
	}

	f := form{Owner: ownerKind(pod), Labels: pod.Labels, Annotations: pod.Annotations, QOS: pod.Status.QOSClass, Pod: &pod.Spec}
	for _, name := range snapshot.VolumeClaimsOf(pod) {
		if claim, ok := snapshot.Get[*v1.PersistentVolumeClaim](snap, pod.Namespace, name); ok {
			spec := claim.Spec
			if spec.VolumeName != "" {
				spec.VolumeName = "bound"
			}
			f.Claims = append(f.Claims, form{Owner: ownerKind(claim), Labels: claim.Labels, Volume: &spec})
		}
	}
	for _, status := range pod.Status.ResourceClaimStatuses {
		if claim, ok := snapshot.Get[*resourcev1.ResourceClaim](snap, pod.Namespace, *status.ResourceClaimName); ok {
			f.Claims = append(f.Claims, form{Owner: ownerKind(claim), Labels: claim.Labels, Annotations: claim.Annotations, Devices: &claim.Spec})
		}
	}
	return f
}

func ownerKind(object metav1.Object) string {
	if owner := metav1.GetControllerOf(object); owner != nil {
		return owner.Kind
	}
	return ""
}
