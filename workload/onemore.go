package workload

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kube-whatif/whatif/snapshot"
)

// growth is how to make more replicas of one workload.
type growth struct {
	blueprint *blueprint
	first     int              // the index of the first extra replica
	taken     int              // names that earlier extra replicas have
	needs     []runtime.Object // controllers and groups that the snapshot may lack
}

// OneMore returns extra replica number i of a workload, counting from 0. The
// workload may be a bare pod but not a DaemonSet, and need not be defaulted or in
// the snapshot. Pass the same pointer each time.
//
// Quota counts what the snapshot holds, so add each replica before asking for the
// next. Otherwise, as after a revert, the call counts the namespace afresh.
func (f *Factory) OneMore(workload runtime.Object, i int) (Made, error) {
	if isNil(workload) || i < 0 {
		return Made{}, fmt.Errorf("%w: a replica needs a workload and a number from 0", ErrInvalid)
	}
	g := f.growing[workload]
	if g == nil {
		var err error
		if g, err = f.newGrowth(workload); err != nil {
			return Made{}, &ObjectError{workload, err}
		}
		f.skipTakenNames(g)
		f.growing[workload] = g
	}
	b := g.blueprint

	ns := f.namespace(b.pod.Namespace)
	if last := ns.charged; last != nil && ns.quota != nil {
		held, ok := snapshot.Get[*v1.Pod](f.snap, last.Namespace, last.Name)
		ns.counted = ok && held.UID == last.UID
	}
	quota, err := f.ledger(b.pod.Namespace)
	if err != nil {
		return Made{}, err
	}

	r := b.numbered(g.first + i)
	if _, ok := b.controller.(*appsv1.StatefulSet); !ok {
		r.name = g.name(g.taken + i)
	}
	made := f.stamp(b, r, quota)
	ns.charged = made.Pod
	for _, object := range g.needs {
		if made.Refusal == "" && lookup(f.snap, object.(snapshot.Object)) == nil {
			made.Objects = append(made.Objects, object)
		}
	}
	return made, nil
}

func (g *growth) prefix() string    { return g.blueprint.pod.GenerateName + "extra-" }
func (g *growth) name(n int) string { return g.prefix() + strconv.Itoa(n) }

// skipTakenNames is for a snapshot to which earlier extra replicas were added.
func (f *Factory) skipTakenNames(g *growth) {
	pod := g.blueprint.pod
	if _, found := snapshot.Get[*v1.Pod](f.snap, pod.Namespace, g.name(0)); !found {
		return
	}
	for _, other := range snapshot.ListIn[*v1.Pod](f.snap, pod.Namespace) {
		if n, err := strconv.Atoi(strings.TrimPrefix(other.Name, g.prefix())); err == nil {
			g.taken = max(g.taken, n+1)
		}
	}
}

func (f *Factory) newGrowth(given runtime.Object) (*growth, error) {
	if _, ok := given.(*appsv1.DaemonSet); ok || !isWorkload(given) {
		return nil, fmt.Errorf("%w: this kind has no replicas", ErrInvalid)
	}
	ctx := context.Background() // nothing here waits
	workload := given.(snapshot.Object)
	held := lookup(f.snap, workload) == workload // then it is admitted, and may be trimmed
	if !held {
		var err error
		if workload, err = f.prepare(ctx, given, ""); err != nil {
			return nil, err
		}
	}
	if pod, ok := workload.(*v1.Pod); ok {
		newBlueprint := f.bareBlueprint
		if held {
			newBlueprint = f.copyBlueprint
		}
		b := newBlueprint(pod)
		b.pod.GenerateName = pod.Name + "-"
		return &growth{blueprint: b}, nil
	}

	r := f.newRollout(workload)
	needs, err := f.dependents(ctx, r)
	if err != nil {
		return nil, err
	}
	g := &growth{blueprint: f.rolloutBlueprint(r), needs: append(needs, workload)}
	index := completionIndex
	if set, ok := workload.(*appsv1.StatefulSet); ok {
		g.first, index = firstOrdinal(set), ordinal
	}
	switch r.live.(type) {
	case *appsv1.StatefulSet, *batchv1.Job:
		g.first += sizeOf(r.live)
	}
	for _, pod := range r.pods {
		g.first = max(g.first, index(pod)+1)
	}
	return g, nil
}
