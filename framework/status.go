package framework

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
)

// PluginError is a plugin's failure, as opposed to its rejection of a pod.
type PluginError struct {
	// Point is the extension point, such as "Filter".
	Plugin, Point string
	Err           error
}

func (e *PluginError) Error() string {
	return fmt.Sprintf("%s of plugin %s: %v", e.Point, e.Plugin, e.Err)
}

func (e *PluginError) Unwrap() error { return e.Err }

// verdict names the plugin in a status that is not a success. Whatever is not a
// rejection becomes an error.
func (pl *plugin) verdict(point string, status *fwk.Status) *fwk.Status {
	if !status.IsRejected() {
		return fwk.AsStatus(&PluginError{pl.name, point, status.AsError()})
	}
	return fwk.NewStatus(status.Code(), slices.Clip(status.Reasons())...).WithPlugin(pl.name)
}

// isVerdict tells a pass or a rejection, which are results, from a failure.
func isVerdict(status *fwk.Status) bool { return status == nil || status.IsRejected() }

// outcome returns a failure as an error.
func outcome(status *fwk.Status) (*fwk.Status, error) {
	if isVerdict(status) {
		return status, nil
	}
	return nil, status.AsError()
}

// statusPool makes equal rejections one pointer, so that thousands of them cost
// no memory and can be counted without reading their text.
type statusPool struct {
	key      memo.Key
	statuses memo.Cache[fwk.Status]
}

func (p *statusPool) rejection(pl *plugin, status *fwk.Status) *fwk.Status {
	p.key.Reset()
	p.key.String(pl.name)
	p.key.Int(int(status.Code()))
	for _, reason := range status.Reasons() {
		p.key.String(reason)
	}
	pooled, found := p.statuses.Get(&p.key)
	if !found {
		*pooled = *pl.verdict("Filter", status)
	}
	return pooled
}

type scoreFunc = func(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) (int64, *fwk.Status)

// crashAsError is for an in-tree plugin that is known to panic on some valid input.
func crashAsError(score scoreFunc, input string) scoreFunc {
	return func(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (_ int64, status *fwk.Status) {
		defer func() {
			if cause := recover(); cause != nil {
				status = fwk.AsStatus(fmt.Errorf("kube-scheduler would crash on %s: %v", input, cause))
			}
		}()
		return score(ctx, state, pod, node)
	}
}
