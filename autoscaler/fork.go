package autoscaler

import (
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/kube-whatif/whatif/snapshot"
)

type fork struct {
	*snapshot.Fork
	nodesAtStart int
}

// Fork starts a fork. Forks nest.
func (s *ClusterSnapshot) Fork() { s.forks = append(s.forks, fork{s.engine.Fork(), s.table.Len()}) }

// Revert undoes the innermost fork. It does nothing if there is none.
func (s *ClusterSnapshot) Revert() {
	utilruntime.Must(s.endFork((*snapshot.Fork).Revert)) // only an outer fork can fail to end
}

// Commit keeps the writes of the innermost fork. It does nothing if there is none.
func (s *ClusterSnapshot) Commit() error { return s.endFork((*snapshot.Fork).Commit) }

func (s *ClusterSnapshot) endFork(end func(*snapshot.Fork) error) error {
	last := len(s.forks) - 1
	if last < 0 {
		return nil
	}
	innermost := s.forks[last]
	s.forks = s.forks[:last]
	return end(innermost.Fork)
}

// atomically undoes the writes of a change that fails.
func (s *ClusterSnapshot) atomically(change func() error) error {
	fork := s.engine.Fork()
	defer fork.Revert()
	if err := change(); err != nil {
		return err
	}
	return fork.Commit()
}
