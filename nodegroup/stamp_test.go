package nodegroup_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestStampTellsNamespacesApart(t *testing.T) {
	first, second := capacity("gpu"), capacity("gpu")
	second.Namespace = "storage"
	g := group(first, second)
	if err := g.Validate(); err != nil {
		t.Error(err)
	}
	_, objects := g.Stamp("n1")
	if a, b := objects[0].(metav1.Object), objects[1].(metav1.Object); a.GetUID() == b.GetUID() {
		t.Errorf("the capacities in %s and %s both have the UID %s", a.GetNamespace(), b.GetNamespace(), a.GetUID())
	}
}
