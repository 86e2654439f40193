package ask

import (
	"context"
	"errors"
	"fmt"

	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/manifest"
	"github.com/kube-whatif/whatif/nodegroup"
	"github.com/kube-whatif/whatif/simulator"
	"github.com/kube-whatif/whatif/snapshot"
	"github.com/kube-whatif/whatif/workload"
)

// mostProblems is how many of a cluster's loose ends get a warning each.
const mostProblems = 5

// Session is a loaded cluster, good for one question.
type Session struct {
	in      Inputs
	cluster *manifest.Set
	files   *manifest.Set // the workloads, or nil
	groups  []*nodegroup.NodeGroup
	snap    *snapshot.Snapshot
	sim     *simulator.Simulator

	// Warnings are those given so far.
	Warnings []string

	// What the answer would change, for Nodes.
	before        *snapshot.Snapshot
	plan          []snapshot.Change
	newNodeGroups map[string]string // by node name
	blocked       map[string]bool
}

// Open reads the inputs. The cluster comes last, so that a slip in a small file
// is reported before a long read. Close the session.
func Open(ctx context.Context, in Inputs) (_ *Session, err error) {
	if err := in.prepare(); err != nil {
		return nil, err
	}
	s := &Session{in: in, newNodeGroups: map[string]string{}, blocked: map[string]bool{}}
	var options []simulator.Option
	if in.SchedulerConfig != "" {
		config, err := in.readSchedulerConfig()
		if err != nil {
			return nil, fmt.Errorf("--scheduler-config %s: %w", in.SchedulerConfig, err)
		}
		options = append(options, simulator.WithConfig(config))
	}
	if len(in.Workloads) > 0 {
		if s.files, err = manifest.ReadWorkloads(ctx, in.Workloads, in.reading("workloads")...); err != nil {
			return nil, err
		}
		s.warn(s.files.Warnings...)
	}
	if len(in.Groups) > 0 {
		if s.groups, err = manifest.ReadGroups(ctx, in.Groups, in.reading("node groups")...); err != nil {
			return nil, err
		}
		if err := nodegroup.Validate(s.groups); err != nil {
			return nil, fmt.Errorf("--groups: %w", err)
		}
	}
	if err := s.load(ctx); err != nil {
		return nil, err
	}
	if s.sim, err = simulator.New(s.snap, options...); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Session) load(ctx context.Context) (err error) {
	if s.cluster, err = s.in.readCluster(ctx); err != nil {
		return err
	}
	s.warn(s.cluster.Warnings...)
	if s.snap, err = snapshot.New(s.cluster.Objects...); err != nil {
		return err
	}
	s.before = s.snap.Clone()
	problems := s.snap.Problems()
	for _, problem := range problems[:min(len(problems), mostProblems)] {
		s.warn(problem.String())
	}
	if more := len(problems) - mostProblems; more > 0 {
		s.warn(fmt.Sprintf("and %s to missing nodes or claims", report.Count(more, "more reference")))
	}
	return nil
}

// Close releases the scheduler's plugins.
func (s *Session) Close() error { return s.sim.Close() }

func (s *Session) warn(messages ...string) {
	for _, message := range messages {
		s.Warnings = append(s.Warnings, message)
		s.in.Warn(message)
	}
}

// located adds the file and line to an error about one of the workloads.
func (s *Session) located(err error) error {
	if fault, ok := errors.AsType[*workload.ObjectError](err); ok && s.files != nil {
		if source := s.files.Source(fault.Object); source != "" {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	return err
}
