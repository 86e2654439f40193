package workload_test

import (
	"context"
	"fmt"
	"log"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

func ExampleApply() {
	snap, err := snapshot.New(&v1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "team"},
		Spec:       v1.ResourceQuotaSpec{Hard: v1.ResourceList{"pods": resource.MustParse("2")}},
	})
	if err != nil {
		log.Fatal(err)
	}

	labels := map[string]string{"app": "db"}
	result, err := workload.Apply(context.Background(), snap, &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"},
		Spec: appsv1.StatefulSetSpec{
			Replicas: new(int32(3)),
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: v1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "db", Image: "postgres"}}},
			},
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, pod := range result.Pods {
		fmt.Println(pod.Name, "of", workload.Owner(snap, pod))
	}
	for _, refusal := range result.Refused {
		fmt.Println(refusal.Pod.Name, refusal.Reason)
	}
	// Output:
	// db-0 of StatefulSet shop/db
	// db-1 of StatefulSet shop/db
	// db-2 exceeded quota: team, requested: pods=1, used: pods=2, limited: pods=2
}
