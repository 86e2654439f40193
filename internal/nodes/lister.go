package nodes

import (
	"errors"
	"fmt"
	"sync"

	fwk "k8s.io/kube-scheduler/framework"
)

// ErrNotFound means that there is no node of that name.
var ErrNotFound = errors.New("no such node")

// Lister is the scheduler's view of a whole Table. Its lists follow the table
// at a cost in what changed, and are valid until the next write.
type Lister struct {
	table *Table

	mu      sync.Mutex
	all     Mirror[fwk.NodeInfo]
	subsets [3]subset // as affinityLists
	seen    Position
}

var _ fwk.NodeInfoLister = (*Lister)(nil)

// Lister returns the table's lister.
func (t *Table) Lister() *Lister {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lister == nil {
		t.lister = &Lister{table: t}
	}
	return t.lister
}

// List returns every node, by slot.
func (l *Lister) List() ([]fwk.NodeInfo, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.all.Of(l.table, l.table.WithImages), nil
}

// Get returns one node.
func (l *Lister) Get(name string) (fwk.NodeInfo, error) {
	info := l.table.Get(name)
	if info == nil {
		return nil, fmt.Errorf("%w: %q", ErrNotFound, name)
	}
	return l.table.WithImages(info), nil
}

// HavePodsWithAffinityList returns the nodes with a pod that has affinity terms.
func (l *Lister) HavePodsWithAffinityList() ([]fwk.NodeInfo, error) { return l.subset(0), nil }

// HavePodsWithRequiredAntiAffinityList returns the nodes with a pod that has
// required anti-affinity.
func (l *Lister) HavePodsWithRequiredAntiAffinityList() ([]fwk.NodeInfo, error) {
	return l.subset(1), nil
}

// HavePodsWithRequiredNonHostScopedAntiAffinityList returns the nodes with a
// pod whose required anti-affinity reaches beyond its host.
func (l *Lister) HavePodsWithRequiredNonHostScopedAntiAffinityList() ([]fwk.NodeInfo, error) {
	return l.subset(2), nil
}

func (l *Lister) subset(which int) []fwk.NodeInfo {
	l.mu.Lock()
	defer l.mu.Unlock()
	events, ok := l.table.Since(l.seen)
	if !ok || l.subsets[0].position == nil {
		events = nil
		for i := range l.subsets {
			l.subsets[i] = subset{position: map[string]int{}}
		}
		for _, info := range l.table.infos {
			l.refile(info.Node().Name, info)
		}
	}
	for _, event := range events {
		l.refile(event.Name(), event.New)
	}
	l.seen = l.table.Now()
	return l.subsets[which].list
}

func (l *Lister) refile(name string, info *Info) {
	for i := range l.subsets {
		if info != nil && len(*affinityLists(info)[i]) > 0 {
			l.subsets[i].put(name, l.table.WithImages(info))
		} else {
			l.subsets[i].remove(name)
		}
	}
}

type subset struct {
	list     []fwk.NodeInfo
	position map[string]int
}

func (s *subset) put(name string, info fwk.NodeInfo) {
	if i, ok := s.position[name]; ok {
		s.list[i] = info
		return
	}
	s.position[name] = len(s.list)
	s.list = append(s.list, info)
}

func (s *subset) remove(name string) {
	i, ok := s.position[name]
	if !ok {
		return
	}
	last := len(s.list) - 1
	s.list[i] = s.list[last]
	s.position[s.list[i].Node().Name] = i
	s.list = resized(s.list, last)
	delete(s.position, name)
}
