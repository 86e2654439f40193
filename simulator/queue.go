package simulator

import (
	"cmp"
	"math"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// A queue is pods in the order in which the scheduler takes them. It can be run
// any number of times, on different states of the snapshot.
type queue struct {
	sim     *Simulator
	pods    []*v1.Pod
	counted int    // the first so many pods are the ones asked about
	units   []unit // in order
	// replicas returns for each pod the first that the plugins treat like it.
	replicas func() []int
	// hints, if set, has for each pod a node to try before any search.
	hints []string
}

// A unit is a pod, or the members of a PodGroup, by index.
type unit []int

func (s *Simulator) newQueue(pods []*v1.Pod, counted int) (*queue, error) {
	// Pods that exist came first, oldest first. The others come now, as given.
	arrival := make([]int, len(pods))
	for i := range arrival {
		arrival[i] = i
	}
	created := func(i int) int64 {
		switch {
		case !pods[i].CreationTimestamp.IsZero():
			return pods[i].CreationTimestamp.Unix()
		case i >= counted:
			return 0
		}
		return math.MaxInt64
	}
	slices.SortStableFunc(arrival, func(a, b int) int { return cmp.Compare(created(a), created(b)) })
	arrived := make([]*v1.Pod, len(pods))
	for position, i := range arrival {
		arrived[position] = pods[i]
	}

	q := &queue{sim: s, pods: pods, counted: counted}
	q.replicas = sync.OnceValue(func() []int { return s.framework.Replicas(pods) })
	var bound []unit
	gangs := map[store.Key]int{}
	order := s.framework.QueueOrder(arrived)
	for position := range order {
		order[position] = arrival[order[position]]
		one := unit(order[position : position+1 : position+1])
		pod := pods[one[0]]
		group := store.Key{Namespace: pod.Namespace, Name: snapshot.PodGroupOf(pod)}
		switch at, known := gangs[group]; {
		case pod.Spec.NodeName != "":
			bound = append(bound, one) // it takes its room without waiting
		case known:
			q.units[at] = append(q.units[at], one[0])
		case group.Name != "":
			if err := s.supportsGroupOf(pod); err != nil {
				return nil, err
			}
			gangs[group] = len(q.units)
			fallthrough
		default:
			q.units = append(q.units, one)
		}
	}
	q.units = append(bound, q.units...)
	return q, nil
}
