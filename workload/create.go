package workload

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// createPods makes the pods that a workload lacks.
func (a *applier) createPods(ctx context.Context, in *input) error {
	if in.rollout == nil && !in.newPod {
		return nil
	}
	b, replicas, err := a.replicas(in)
	if err != nil {
		return err
	}
	quota, err := a.ledger(b.pod.Namespace)
	if err != nil {
		return err
	}
	for _, r := range replicas {
		if err := ctx.Err(); err != nil {
			return err
		}
		if a.taken(b.pod.Namespace, r.name) {
			a.result.Refused = append(a.result.Refused, Refusal{b.podFor(r), "another pod has this name"})
			continue
		}
		a.names.Insert(store.Key{Namespace: b.pod.Namespace, Name: r.name})
		made := a.stamp(b, r, quota)
		if made.Refusal != "" {
			a.result.Refused = append(a.result.Refused, Refusal{made.Pod, made.Refusal})
			continue
		}
		if err := a.snap.Put(made.Objects...); err != nil {
			return err
		}
		a.result.Pods = append(a.result.Pods, made.Pod)
	}
	return nil
}

func (a *applier) replicas(in *input) (*blueprint, []replica, error) {
	if in.newPod {
		b := a.bareBlueprint(in.object.(*v1.Pod))
		return b, []replica{{name: b.pod.Name}}, a.reserve(b, 1)
	}
	b := a.rolloutBlueprint(in.rollout)
	if set, ok := in.object.(*appsv1.DaemonSet); ok {
		var replicas []replica
		for _, node := range snapshot.List[*v1.Node](a.snap) {
			if runsOn(set, node) {
				replicas = append(replicas, daemonReplica(set, node.Name))
			}
		}
		return b, replicas, a.reserve(b, len(replicas))
	}
	n := max(0, sizeOf(in.object)-len(in.rollout.current))
	if err := a.reserve(b, n); err != nil {
		return nil, nil, err
	}
	return b, in.rollout.missing(b, n, func(name string) bool { return a.taken(b.pod.Namespace, name) }), nil
}

// reserve counts n more pods towards the limit.
func (a *applier) reserve(b *blueprint, n int) error {
	if n > MaxPods-a.pods {
		return fmt.Errorf("%w pods: its %d would take the input past the limit of %d", ErrTooMany, n, MaxPods)
	}
	a.pods += n
	claims := n * (len(b.volumes) + len(b.devices))
	if a.claims += claims; a.claims > MaxPods {
		return fmt.Errorf("%w claims: its %d would take the input past the limit of %d", ErrTooMany, claims, MaxPods)
	}
	return nil
}

func (a *applier) taken(namespace, name string) bool {
	_, live := snapshot.Get[*v1.Pod](a.snap, namespace, name)
	return live || a.names.Has(store.Key{Namespace: namespace, Name: name})
}

// startDaemons gives new nodes the pods of the DaemonSets that the input left as
// they were.
func (a *applier) startDaemons(ctx context.Context) error {
	for _, node := range a.newNodes {
		if err := ctx.Err(); err != nil {
			return err
		}
		daemons, err := a.DaemonPods(node)
		if err != nil {
			return err
		}
		for _, made := range daemons {
			if owner, _ := controllerRef(made.Pod); made.Refusal != "" || a.rolled.Has(owner) {
				continue
			}
			if err := a.snap.Put(made.Objects...); err != nil {
				return err
			}
			// A node gets these as it joins, before it is ready for other pods.
			made.Pod.CreationTimestamp = metav1.Unix(1, 0)
			a.result.DaemonPods = append(a.result.DaemonPods, made.Pod)
		}
	}
	return nil
}
