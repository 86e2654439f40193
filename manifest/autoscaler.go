package manifest

import (
	"errors"
	"fmt"
	"path"

	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kube-whatif/whatif/internal/split"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/nodegroup"
)

// addAutoscalerNode adds a node of Cluster Autoscaler's debugging snapshot to r: a real
// one with its pods, or a template as a group.
func (d *decoder) addAutoscalerNode(r *result, at place, p split.Piece) error {
	if d.role != asCluster {
		return errors.New("a Cluster Autoscaler debugging snapshot can only be read as the cluster")
	}
	var raw struct {
		Node jsontext.Value
		Pods []jsontext.Value
	}
	if err := unmarshal(p.Data, &raw, leniently); err != nil {
		return err
	}
	node, err := decodeAs[*v1.Node](d, raw.Node)
	if err != nil {
		return err
	}
	pods := make([]*v1.Pod, len(raw.Pods))
	for i, data := range raw.Pods {
		if pods[i], err = decodeAs[*v1.Pod](d, data); err != nil {
			return err
		}
		pods[i].Spec.NodeName = node.Name // the autoscaler places some pods without saying so
		d.finish(kinds().of(pods[i]), pods[i])
	}
	d.finish(kinds().of(node), node)

	if p.Form == split.AutoscalerTemplate {
		group := &nodegroup.NodeGroup{Spec: nodegroup.Spec{Template: *node}}
		group.Name = path.Base(p.Group) // some clouds name a group by its URL
		group.SetGroupVersionKind(kinds().of(group).GroupVersionKind)
		r.entries = append(r.entries, entry{object: group, place: at, daemons: pods})
		return nil
	}
	r.entries = append(r.entries, entry{object: node, place: at})
	for _, pod := range pods {
		r.entries = append(r.entries, entry{object: pod, place: at})
	}
	return nil
}

func decodeAs[T store.Object](d *decoder, data []byte) (T, error) {
	var none T
	k := kinds().of(none)
	if data == nil {
		return none, fmt.Errorf("%s is missing", k.Kind)
	}
	object, err := d.decodeWhole(k, k.GroupVersionKind, data)
	if err != nil {
		return none, err
	}
	return object.(T), nil
}

// reserveForDaemons takes what a template's pods request off its allocatable. The
// debugging snapshot has no DaemonSets, so nothing else would put those pods on a new node.
func reserveForDaemons(group *nodegroup.NodeGroup, daemons []*v1.Pod, read map[identity]int) {
	status := &group.Spec.Template.Status
	allocatable := status.Allocatable.DeepCopy() // a defaulted one is the capacity's own map
	status.Allocatable = allocatable
	for _, pod := range daemons {
		if owner := metav1.GetControllerOfNoCopy(pod); owner != nil && owner.Kind == "DaemonSet" {
			if _, ok := read[identity{kinds().byName[owner.Kind], store.Key{Namespace: pod.Namespace, Name: owner.Name}}]; ok {
				continue // another file brought it
			}
		}
		requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
		requests[v1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
		for name, request := range requests {
			left, ok := allocatable[name]
			if !ok {
				continue
			}
			if left.Sub(request); left.Sign() < 0 {
				left.Set(0)
			}
			allocatable[name] = left
		}
	}
}
