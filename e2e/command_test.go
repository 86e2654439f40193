package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kube-whatif/whatif/e2e/controlplane"
	tu "github.com/kube-whatif/whatif/testutils"
)

// secret is put wherever people keep theirs.
const secret = "correct-horse-battery-staple"

func keepsSecrets(pod *v1.Pod) {
	main := &pod.Spec.Containers[0]
	main.Env, main.Command, main.Args = []v1.EnvVar{{Name: "PASSWORD", Value: secret}}, []string{secret}, []string{secret}
}

func TestCommand(t *testing.T) {
	t.Parallel()
	whatif := buildCommand(t)
	c := start(t, controlplane.Options{})
	live, captured := "--kubeconfig="+c.Kubeconfig(controlplane.Guest), "--from=capture.json"
	web := func(replicas int32) *appsv1.ReplicaSet {
		set := tu.ReplicaSet("web", replicas, tu.Requests("cpu=2"), keepsSecrets)
		set.SetGroupVersionKind(c.kindOf(set))
		set.Annotations = map[string]string{v1.LastAppliedConfigAnnotation: secret}
		return set
	}
	c.fit(
		tu.Node("a", tu.Allocatable("cpu=3")), tu.Node("b", tu.Allocatable("cpu=7")), tu.Devices("a", 1), tu.DeviceClass("gpu"), gpuTemplate(),
		&v1.Secret{ObjectMeta: named("password"), StringData: map[string]string{"password": secret}},
		tu.ReplicaSet("train", 1, ownGPU), web(1),
	)
	manifest, err := yaml.Marshal(web(5))
	tu.Must(t, err)
	tu.Must(t, os.WriteFile(filepath.Join(whatif.dir, "web.yaml"), manifest, 0o600))
	whatif.run(t, 0, live, "capture", "capture.json")

	t.Run("a capture holds no secret", func(t *testing.T) {
		text, err := os.ReadFile(filepath.Join(whatif.dir, "capture.json"))
		tu.Must(t, err)
		if capture := string(text); !strings.Contains(capture, `"web-`) || strings.Contains(capture, secret) || strings.Contains(capture, `"Secret"`) {
			t.Errorf("want the pod of web, and no secret:\n%s", capture)
		}
	})

	t.Run("a capture gives the live answers", func(t *testing.T) {
		for question, status := range map[string]int{
			"fit": 0, "fit -f web.yaml": 1, "scale-up -f web.yaml": 0, "capacity -f web.yaml": 0,
			"explain -f web.yaml": 1, "drain a": 1, "drain b": 0, "consolidate": 0,
		} {
			args := append(strings.Fields(question), "-o", "json")
			want, _ := whatif.run(t, status, append(args, live)...)
			got, _ := whatif.run(t, status, append(args, captured)...)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s (-live +capture):\n%s", question, diff)
			}
		}
	})

	t.Run("its answer comes true", func(t *testing.T) {
		c := c.in(t)
		stdout, _ := whatif.run(t, 1, live, "fit", "-f", "web.yaml", "-o", "json")
		var answer struct {
			Pods []struct{ Node, Message string }
		}
		tu.Must(t, json.Unmarshal([]byte(stdout), &answer))
		expected := c.outcome()
		for _, pod := range answer.Pods {
			if pod.Node != "" {
				expected.runs(tu.Pod("web"), pod.Node)
			} else {
				expected.waits(tu.Pod("web"), pod.Message)
			}
		}
		c.apply(web(5))
		c.reaches(expected)
	})

	t.Run("a missing permission stops it", func(t *testing.T) {
		c := c.in(t)
		role := c.shippedRole()
		role.Rules[0].Resources = slices.DeleteFunc(role.Rules[0].Resources, func(name string) bool { return name == "resourcequotas" })
		c.grant(role)
		c.eventually(func(ctx context.Context) error {
			if c.canRead(ctx) == nil {
				return errors.New("the guest can still read everything")
			}
			return nil
		})
		if stdout, stderr := whatif.run(t, 2, live, "fit"); stdout != "" || !strings.Contains(stderr, "missing permission to list resourcequotas") {
			t.Errorf("want no answer and the permission named, got %q and %q", stdout, stderr)
		}
	})
}

// A command is kubectl-whatif, in a folder that is also its home.
type command struct{ dir string }

func buildCommand(t *testing.T) command {
	dir := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "-C", "..", "build", "-o", dir, "./cmd/kubectl-whatif")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return command{dir}
}

// run ends the test unless the command exits with a status.
func (c command) run(t *testing.T, status int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(c.dir, "kubectl-whatif"), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.dir, []string{"HOME=" + c.dir}, &out, &errs
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != status {
		t.Fatalf("%v: %v, want status %d\n%s%s", args, err, status, &out, &errs)
	}
	return out.String(), errs.String()
}
