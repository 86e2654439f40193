package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/kube-whatif/whatif/e2e/controlplane"
	"github.com/kube-whatif/whatif/manifest"
	tu "github.com/kube-whatif/whatif/testutils"
)

// TestRole shows that the shipped role has nothing to spare, and that a read
// names whatever a lesser one lacks.
func TestRole(t *testing.T) {
	t.Parallel()
	c := start(t, controlplane.Options{
		FeatureGates:  "GenericWorkload=true,TopologyAwareWorkloadScheduling=true,CompositePodGroup=true",
		RuntimeConfig: "scheduling.k8s.io/v1beta1=true,scheduling.k8s.io/v1alpha3=true",
	})
	for i, rule := range c.shippedRole().Rules {
		for j, resource := range rule.Resources {
			role := c.shippedRole()
			if role.Rules[i].Resources = slices.Delete(role.Rules[i].Resources, j, j+1); len(rule.Resources) == 1 {
				role.Rules = slices.Delete(role.Rules, i, i+1)
			}
			c.grant(role)
			want := fmt.Sprintf("to list %s across", schema.GroupResource{Group: rule.APIGroups[0], Resource: resource})
			c.until(0, func(ctx context.Context) error {
				if err := c.canRead(ctx); !errors.Is(err, manifest.ErrForbidden) || !strings.Contains(err.Error(), want) {
					return fmt.Errorf("want a missing permission %s the cluster, got: %w", want, err)
				}
				return nil
			})
		}
	}
}

func TestPages(t *testing.T) {
	t.Parallel()
	c := start(t, controlplane.Options{})
	const pods = 600 // a page holds 500
	for _, pod := range tu.Pods("web", pods, func(pod *v1.Pod) { pod.Spec.SchedulerName = "absent" }) {
		c.send(pod)
	}
	if got := len(c.read().Snapshot().Pending()); got != pods {
		t.Errorf("read %d pods, want %d", got, pods)
	}
}

func (c *cluster) shippedRole() *rbacv1.ClusterRole {
	text, err := os.ReadFile("../deploy/clusterrole.yaml")
	tu.Must(c.t, err)
	role := &rbacv1.ClusterRole{}
	tu.Must(c.t, yaml.UnmarshalStrict(text, role))
	return role
}

// grant gives the guest a role, in place of the last one of that name.
func (c *cluster) grant(role *rbacv1.ClusterRole) {
	c.send(role)
	c.send(&rbacv1.ClusterRoleBinding{
		ObjectMeta: named(role.Name),
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name},
		Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: controlplane.Guest}},
	})
}

func (c *cluster) canRead(ctx context.Context) error {
	_, err := manifest.ReadLive(ctx, c.Config(controlplane.Guest))
	return err
}
