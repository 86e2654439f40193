// Package testutils is for tests of scheduling decisions and of scheduler
// plugins: short builders, a simulator in one call, assertions that say why a
// pod did not fit, diffs, and large clusters for benchmarks.
//
//	sim := tu.Simulator(t,
//		tu.Node("gpu", tu.Taint("gpu", v1.TaintEffectNoSchedule)),
//	)
//	tu.WantRejected(t, sim, tu.Pod("web"), "gpu", "TaintToleration")
//	tu.WantFits(t, sim, tu.Pod("train", tu.Tolerates("gpu")), "gpu")
//
// Builders return new objects, in the namespace "default", with the defaults
// that matter to the scheduler. An option is a plain function, so a function
// literal sets any field that has none. Builders panic on a malformed quantity
// or label.
package testutils

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// In moves an object to a namespace, and returns it.
func In[T metav1.Object](namespace string, object T) T {
	object.SetNamespace(namespace)
	object.SetUID(uid(namespace, object.GetName()))
	return object
}

// Objects converts a list of one type, to pass it to a snapshot.
func Objects[T runtime.Object](list []T) []runtime.Object {
	objects := make([]runtime.Object, len(list))
	for i, object := range list {
		objects[i] = object
	}
	return objects
}

// Resources parses a list such as "cpu=500m,memory=1Gi".
func Resources(list string) v1.ResourceList {
	resources := v1.ResourceList{}
	for name, amount := range pairs(list) {
		resources[v1.ResourceName(name)] = resource.MustParse(amount)
	}
	return resources
}

// pairs parses a list such as "app=web,tier=front".
func pairs(list string) labels.Set {
	set := labels.Set{}
	for pair := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		key, value, ok := strings.Cut(strings.TrimSpace(pair), "=")
		if !ok {
			panic(fmt.Sprintf("testutils: %q is not key=value", pair))
		}
		set[key] = value
	}
	return set
}

// Selector parses a label selector such as "app=web,tier in (a,b)".
func Selector(selector string) *metav1.LabelSelector {
	parsed, err := metav1.ParseToLabelSelector(selector)
	if err != nil {
		panic(fmt.Sprintf("testutils: %v", err))
	}
	return parsed
}

// NodesWith selects the nodes that have one of these values for a label.
func NodesWith(label string, values ...string) *v1.NodeSelector {
	return &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{
		MatchExpressions: []v1.NodeSelectorRequirement{{Key: label, Operator: v1.NodeSelectorOpIn, Values: values}},
	}}}
}

func uid(namespace, name string) types.UID { return types.UID(namespace + "/" + name) }

func namespaced(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: v1.NamespaceDefault, Name: name, UID: uid(v1.NamespaceDefault, name)}
}

func clusterWide(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, UID: types.UID(name)}
}

func with[T any](object *T, options []func(*T)) *T {
	for _, option := range options {
		option(object)
	}
	return object
}
