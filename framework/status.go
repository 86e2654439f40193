package framework

import (
	"fmt"
	"slices"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/kube-whatif/whatif/internal/memo"
)

// verdict names the plugin in a status that is not a success. Whatever is not a
// rejection becomes an error.
func (pl *plugin) verdict(point string, status *fwk.Status) *fwk.Status {
	if !status.IsRejected() {
		return fwk.AsStatus(fmt.Errorf("%s of plugin %s: %w", point, pl.name, status.AsError()))
	}
	return fwk.NewStatus(status.Code(), slices.Clip(status.Reasons())...).WithPlugin(pl.name)
}

// outcome tells a rejection, which is a result, from a failure.
func outcome(status *fwk.Status) (*fwk.Status, error) {
	if status == nil || status.IsRejected() {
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
