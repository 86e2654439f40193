package autoscaler

import (
	"context"
	"errors"
	"fmt"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	ca "sigs.k8s.io/cluster-autoscaler/pkg/simulator/framework"

	"github.com/kube-whatif/whatif/internal/store"
)

// AddNodeInfo adds a node with its pods, slices and CSINode, and the claims
// that its pods own. It runs no plugin.
func (s *ClusterSnapshot) AddNodeInfo(info *ca.NodeInfo) error {
	return s.atomically(func() error {
		if err := s.StoreNodeInfo(info); err != nil {
			return err
		}
		for _, pod := range info.Pods() {
			if err := s.adoptClaims(pod, info.Node()); err != nil {
				return fmt.Errorf("add node %s: %w", info.Node().Name, err)
			}
		}
		return nil
	})
}

// StoreNodeInfo is AddNodeInfo, but leaves claims alone.
func (s *ClusterSnapshot) StoreNodeInfo(info *ca.NodeInfo) error {
	if info == nil || info.Node() == nil {
		return errors.New("add node: the NodeInfo has no node")
	}
	name := info.Node().Name
	if s.table.Get(name) != nil {
		return fmt.Errorf("node %s already in snapshot", name)
	}
	objects, err := s.slicesToAdd(name, info.LocalResourceSlices)
	if err != nil {
		return fmt.Errorf("add node %s: %w", name, err)
	}
	if info.CSINode != nil && !s.listedCSINodes.Has(info.CSINode.Name) {
		objects = append(objects, info.CSINode)
	}
	if err := s.engine.Add(append(objects, info.Node())...); err != nil {
		return err
	}
	slot, _ := s.table.Slot(name)
	for _, pod := range info.Pods() {
		s.addPodInfo(pod, slot)
	}
	return nil
}

// slicesToAdd names the slices that need it. The autoscaler files slices by
// node, so a provider's template may leave names out or repeat them.
func (s *ClusterSnapshot) slicesToAdd(node string, given []*resourcev1.ResourceSlice) (objects []runtime.Object, _ error) {
	if len(given) == 0 {
		return nil, nil
	}
	if len(s.engine.DRA().SlicesOf(node)) > 0 {
		return nil, errors.New("the snapshot already has ResourceSlices for it")
	}
	names := map[string]bool{"": true}
	for i, slice := range given {
		if owner := ptr.Deref(slice.Spec.NodeName, ""); owner != node {
			return nil, fmt.Errorf("its local ResourceSlice %q has nodeName %q", slice.Name, owner)
		}
		if names[slice.Name] || store.Get[*resourcev1.ResourceSlice](s.store, "", slice.Name) != nil {
			slice = new(*slice)
			slice.Name = fmt.Sprintf("%s.%d.%s", node, i, slice.Spec.Driver)
		}
		names[slice.Name] = true
		objects = append(objects, slice)
	}
	return objects, nil
}

// RemoveNodeInfo removes a node with its pods, slices and CSINode, and the
// claims that its pods own.
func (s *ClusterSnapshot) RemoveNodeInfo(_ context.Context, nodeName string) error {
	info, err := s.GetNodeInfo(nodeName)
	if err != nil {
		return err
	}
	return s.atomically(func() error {
		for _, pod := range info.GetPods() {
			s.table.RemovePod(pod.GetPod())
			if err := s.dropClaims(pod.GetPod()); err != nil {
				return err
			}
		}
		objects := appendAll([]runtime.Object{info.Node()}, info.LocalResourceSlices)
		if info.CSINode != nil {
			objects = append(objects, info.CSINode)
		}
		return s.engine.Forget(objects...)
	})
}
