package simulator

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/kube-whatif/whatif/framework"
	"github.com/kube-whatif/whatif/internal/store"
	"github.com/kube-whatif/whatif/snapshot"
)

// A run is one pass of a queue through the scheduler, with its retries.
type run struct {
	*queue
	options    *placeOptions
	placements []Placement
	preempted  []*v1.Pod
	changes    int // pods placed and nominations lost; a unit is worth retrying only if this has grown
	lastFailed int // the pod that failed last, or none if one has been placed since
	indexOf    map[store.Key]int
}

const none = -1

// run places the pods in the snapshot, which the caller has forked.
func (q *queue) run(ctx context.Context, o *placeOptions) (*FitResult, error) {
	r := &run{queue: q, options: o, placements: make([]Placement, len(q.pods))}
	type waiter struct {
		unit
		triedAt   int // the value of changes
		diagnosed bool
	}
	waiting := make([]waiter, len(q.units))
	for i, u := range q.units {
		waiting[i] = waiter{unit: u, triedAt: -1}
	}
	// Reasons cost a visit to every node, and are wanted only for the final
	// state. So the first pass goes without.
	for pass, tried := 0, true; tried; pass++ {
		tried, r.lastFailed = false, none
		still := waiting[:0]
		for i, w := range waiting {
			wanted := !o.noReasons && slices.ContainsFunc(w.unit, func(i int) bool { return i < q.counted })
			if w.triedAt < r.changes || wanted && !w.diagnosed {
				tried, w.diagnosed = true, wanted && pass > 0
				var err error
				if w.unit, err = r.attempt(ctx, w.unit, w.diagnosed); err != nil {
					return nil, err
				}
				w.triedAt = r.changes
				o.progress.report("placing pods", i+1, len(waiting))
			}
			if len(w.unit) > 0 {
				still = append(still, w)
			}
		}
		waiting = still
	}
	return &FitResult{Pods: r.placements[:q.counted:q.counted], Preempted: r.preempted}, nil
}

// attempt tries a unit, and returns those of its pods that still wait.
func (r *run) attempt(ctx context.Context, u unit, diagnose bool) (unit, error) {
	var err error
	if pod := r.pods[u[0]]; snapshot.PodGroupOf(pod) != "" && pod.Spec.NodeName == "" {
		err = r.attemptGang(ctx, u, diagnose)
	} else {
		err = r.attemptPod(ctx, u[0], diagnose)
	}
	if err != nil {
		return nil, err
	}
	var waiting unit
	for _, i := range u {
		if !r.placements[i].Fits() {
			waiting = append(waiting, i)
			continue
		}
		r.changes++
		r.lastFailed = none
		r.noteVictims(r.placements[i])
	}
	return waiting, ctx.Err()
}

func (r *run) attemptPod(ctx context.Context, i int, diagnose bool) (err error) {
	pod := r.pods[i]
	// Nothing has changed since a pod just like it failed.
	if last := r.lastFailed; last != none && r.replicas()[i] == r.replicas()[last] {
		if rejection := r.placements[last].Rejection; !diagnose || rejection.Message != "" {
			r.placements[i] = Placement{Pod: pod, Rejection: rejection}
			return nil
		}
	}
	nominated := r.sim.nominated(pod)
	r.placements[i], err = r.sim.place(ctx, pod, r.hint(i), r.options, diagnose)
	r.lastFailed = i
	if nominated && !r.sim.nominated(pod) {
		r.changes++ // the room that was kept for it is free
	}
	return err
}

// nominated reports whether the snapshot keeps room on a node for a pod.
func (s *Simulator) nominated(pod *v1.Pod) bool {
	if pod.Status.NominatedNodeName == "" {
		return false
	}
	stored, ok := snapshot.Get[*v1.Pod](s.snapshot, pod.Namespace, pod.Name)
	return ok && stored.Status.NominatedNodeName != ""
}

func (q *queue) hint(i int) string {
	if q.hints == nil {
		return ""
	}
	return q.hints[i]
}

// place schedules a pod, on the hinted node if there is one and the pod fits there.
func (s *Simulator) place(ctx context.Context, pod *v1.Pod, hint string, o *placeOptions, diagnose bool) (Placement, error) {
	if hint != "" {
		if slot, ok := s.nodes.Slot(hint); ok {
			placement, err := s.schedule(ctx, pod, &placeOptions{search: only(slot), noPreemption: true}, false)
			if placement.Fits() || err != nil {
				return placement, err
			}
		}
	}
	placement, err := s.schedule(ctx, pod, o, diagnose)
	if err != nil {
		err = fmt.Errorf("schedule %s: %w", store.IDOf(pod), err)
	}
	return placement, err
}

// only searches one slot.
func only(slot int) framework.Search {
	return framework.Search{FirstFit: true, InOrder: true, From: slot, To: slot + 1}
}

// noteVictims records evictions. A victim may be a pod that this run placed.
func (r *run) noteVictims(preemptor Placement) {
	if len(preemptor.Victims) > 0 && r.indexOf == nil {
		r.indexOf = make(map[store.Key]int, len(r.pods))
		for i, pod := range r.pods {
			r.indexOf[keyOf(pod)] = i
		}
	}
	for _, victim := range preemptor.Victims {
		r.preempted = append(r.preempted, victim)
		if i, ours := r.indexOf[keyOf(victim)]; ours {
			message := fmt.Sprintf("preempted by %s on node %s", store.IDOf(preemptor.Pod), preemptor.Node)
			r.placements[i] = Placement{Pod: r.pods[i], Rejection: &Rejection{Message: message}}
		}
	}
}
