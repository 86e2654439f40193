package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/restmapper"

	"github.com/kube-whatif/whatif/e2e/controlplane"
	"github.com/kube-whatif/whatif/manifest"
	"github.com/kube-whatif/whatif/simulator"
	tu "github.com/kube-whatif/whatif/testutils"
)

const (
	// patience is how long the control plane may take over anything.
	patience = 45 * time.Second
	// steady is how long a state must last to count as settled, and how long
	// the control plane's caches get to catch up where nothing shows that they have.
	steady = 500 * time.Millisecond
	poll   = 100 * time.Millisecond
)

// A cluster is a control plane as one test uses it, in the namespace "default".
type cluster struct {
	*controlplane.ControlPlane
	t       *testing.T
	client  kubernetes.Interface
	dynamic dynamic.Interface
	mapper  meta.RESTMapper
	applied []*unstructured.Unstructured
}

func start(t *testing.T, options controlplane.Options) *cluster {
	t.Helper()
	plane := controlplane.Start(t, options)
	config := plane.Config(controlplane.Admin)
	c := &cluster{ControlPlane: plane, t: t, client: kubernetes.NewForConfigOrDie(config), dynamic: dynamic.NewForConfigOrDie(config)}
	resources, err := restmapper.GetAPIGroupResources(c.client.Discovery())
	tu.Must(t, err)
	c.mapper = restmapper.NewDiscoveryRESTMapper(resources)

	// A token's volume has a random name, and no bearing on scheduling.
	c.send(&v1.ServiceAccount{ObjectMeta: named("default"), AutomountServiceAccountToken: new(false)})
	c.grant(c.shippedRole())
	c.eventually(c.canRead)
	c.applied = nil

	var kubelet sync.WaitGroup
	kubelet.Go(func() { playKubelet(t.Context(), c.client) })
	t.Cleanup(kubelet.Wait)
	return c
}

// run runs a subtest, and empties the cluster after it.
func (c *cluster) run(name string, test func(*cluster)) {
	c.t.Run(name, func(t *testing.T) {
		sub := c.in(t)
		defer sub.empty()
		test(sub)
	})
}

// in returns the cluster as a subtest uses it.
func (c *cluster) in(t *testing.T) *cluster {
	sub := *c
	sub.t, sub.applied = t, nil
	return &sub
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

// read returns a simulator of the cluster as it is now. It has only the role that
// we ship, so every test shows that the role is enough.
func (c *cluster) read(options ...manifest.Option) *simulator.Simulator {
	c.t.Helper()
	set, err := manifest.ReadLive(c.t.Context(), c.Config(controlplane.Guest), options...)
	tu.Must(c.t, err)
	return tu.Simulator(c.t, set.Objects...)
}

// apply is kubectl apply --server-side. It returns once the objects are in effect.
func (c *cluster) apply(objects ...runtime.Object) {
	c.t.Helper()
	// Admission and the scheduler must know the other objects before the first pod comes.
	var workloads, others []runtime.Object
	for _, object := range objects {
		if makesPods(c.kindOf(object)) {
			workloads = append(workloads, object)
		} else {
			others = append(others, object)
		}
	}
	for _, object := range others {
		c.send(object)
	}
	if len(others) > 0 {
		c.eventually(c.inEffect)
	}
	for _, object := range workloads {
		c.send(object)
	}
}

func makesPods(kind schema.GroupVersionKind) bool {
	return kind.Group == "apps" || kind.Group == "batch" || kind.Kind == "Pod" || kind.Kind == "ReplicationController"
}

func (c *cluster) kindOf(object runtime.Object) schema.GroupVersionKind {
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	tu.Must(c.t, err)
	return kinds[0]
}

func (c *cluster) send(object runtime.Object) {
	c.t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	tu.Must(c.t, err)
	u := &unstructured.Unstructured{Object: fields}
	u.SetGroupVersionKind(c.kindOf(object))
	u.SetUID("")
	u.SetCreationTimestamp(metav1.Time{})
	_, err = c.resource(u.GroupVersionKind()).Apply(c.t.Context(), u.GetName(), u, metav1.ApplyOptions{FieldManager: "e2e", Force: true})
	tu.Must(c.t, err)
	c.applied = append(c.applied, u)
}

func (c *cluster) resource(kind schema.GroupVersionKind) dynamic.ResourceInterface {
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	tu.Must(c.t, err)
	if mapping.Scope == meta.RESTScopeRoot {
		return c.dynamic.Resource(mapping.Resource)
	}
	return c.dynamic.Resource(mapping.Resource).Namespace(metav1.NamespaceDefault)
}

// inEffect reports a node or a quota that its controller has not yet seen.
func (c *cluster) inEffect(ctx context.Context) error {
	nodes, err := c.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	tu.Must(c.t, err)
	for i := range nodes.Items {
		if slices.ContainsFunc(nodes.Items[i].Spec.Taints, func(taint v1.Taint) bool { return taint.Key == v1.TaintNodeNotReady }) {
			return fmt.Errorf("node %s is not ready", nodes.Items[i].Name)
		}
	}
	quotas, err := c.client.CoreV1().ResourceQuotas("").List(ctx, metav1.ListOptions{})
	tu.Must(c.t, err)
	for i := range quotas.Items {
		if quota := &quotas.Items[i]; len(quota.Status.Used) < len(quota.Spec.Hard) {
			return fmt.Errorf("quota %s is not counted", quota.Name)
		}
	}
	return nil
}

func (c *cluster) pods() (pods []*v1.Pod) {
	list, err := c.client.CoreV1().Pods("").List(c.t.Context(), metav1.ListOptions{})
	tu.Must(c.t, err)
	for i := range list.Items {
		pods = append(pods, &list.Items[i])
	}
	return pods
}

// byproducts are the kinds that controllers make for the objects that tests apply.
var byproducts = []schema.GroupVersionKind{
	{Group: "apps", Version: "v1", Kind: "ReplicaSet"},
	{Group: "batch", Version: "v1", Kind: "Job"},
	{Version: "v1", Kind: "Pod"},
	{Version: "v1", Kind: "PersistentVolumeClaim"},
	{Group: "resource.k8s.io", Version: "v1", Kind: "ResourceClaim"},
	{Version: "v1", Kind: "Event"},
}

func (c *cluster) empty() {
	now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), PropagationPolicy: new(metav1.DeletePropagationBackground)}
	c.until(0, func(ctx context.Context) (left error) {
		for _, u := range slices.Backward(c.applied) {
			if err := c.resource(u.GroupVersionKind()).Delete(ctx, u.GetName(), now); !apierrors.IsNotFound(err) {
				tu.Must(c.t, err)
				left = fmt.Errorf("%s %s is still there", u.GetKind(), u.GetName())
			}
		}
		for _, kind := range byproducts {
			list, err := c.resource(kind).List(ctx, metav1.ListOptions{})
			tu.Must(c.t, err)
			if len(list.Items) > 0 {
				tu.Must(c.t, c.resource(kind).DeleteCollection(ctx, now, metav1.ListOptions{}))
				left = fmt.Errorf("%s %s is still there", kind.Kind, list.Items[0].GetName())
			}
		}
		return left
	})
}

// eventually ends the test unless check comes to pass, and keeps passing for a while.
func (c *cluster) eventually(check func(context.Context) error) {
	c.t.Helper()
	c.until(steady, check)
}

func (c *cluster) until(hold time.Duration, check func(context.Context) error) {
	c.t.Helper()
	deadline := time.Now().Add(patience)
	for passes := 0; ; time.Sleep(poll) {
		if err := check(c.t.Context()); err != nil {
			if passes = 0; time.Now().After(deadline) {
				c.t.Fatalf("after %v: %v", patience, err)
			}
		} else if passes++; time.Duration(passes)*poll > hold {
			return
		}
	}
}
