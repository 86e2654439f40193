package framework

import (
	"context"
	"errors"
	"net/http"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/informer"
)

// A handle is what one plugin sees of the scheduler.
type handle struct {
	fwk.Handle
	f      *Framework
	lister fwk.SharedLister
	dra    fwk.SharedDRAManager
	hub    *informer.Hub
	client kubernetes.Interface
}

func (h *handle) SnapshotSharedLister() fwk.SharedLister                 { return h.lister }
func (h *handle) SharedDRAManager() fwk.SharedDRAManager                 { return h.dra }
func (h *handle) SharedInformerFactory() informers.SharedInformerFactory { return h.hub.Factory() }
func (h *handle) ClientSet() kubernetes.Interface                        { return h.client }
func (h *handle) Parallelizer() fwk.Parallelizer                         { return inline{} }

// Preemption calls these with altered copies of the cycle's state and a node.

func (h *handle) RunFilterPlugins(_ context.Context, state fwk.CycleState, _ *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	c := h.f.current
	return c.runFilters(c.filters, state, node)
}

func (h *handle) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	if status := h.f.current.filterWithNominated(state, node); status != nil {
		return status
	}
	return h.RunFilterPlugins(ctx, state, pod, node)
}

func (h *handle) RunPreFilterExtensionAddPod(_ context.Context, state fwk.CycleState, _ *v1.Pod, pod fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	return h.f.current.extend(fwk.PreFilterExtensions.AddPod, state, pod, node)
}

func (h *handle) RunPreFilterExtensionRemovePod(_ context.Context, state fwk.CycleState, _ *v1.Pod, pod fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	return h.f.current.extend(fwk.PreFilterExtensions.RemovePod, state, pod, node)
}

// inline works in order on the caller's goroutine. Narrowed work is too small
// to share out, and racing workers would make answers depend on timing.
type inline struct{}

func (inline) Until(ctx context.Context, pieces int, work workqueue.DoWorkPieceFunc, _ string) {
	for piece := range pieces {
		select {
		case <-ctx.Done():
			return
		default:
			work(piece)
		}
	}
}

// noServer returns a client whose every call fails without touching a network.
var noServer = sync.OnceValue(func() kubernetes.Interface {
	return kubernetes.NewForConfigOrDie(&rest.Config{Host: "simulation.invalid", Transport: refusal{}, QPS: -1})
})

type refusal struct{}

func (refusal) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("a simulation has no API server")
}
