package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kube-whatif/whatif/internal/ask"
	"github.com/kube-whatif/whatif/internal/report"
	"github.com/kube-whatif/whatif/simulator"
)

type question func(ctx context.Context, s *ask.Session, args []string) (report.Answer, error)

// asks makes a command read its inputs, ask a question and print the answer.
func (a *app) asks(cmd *cobra.Command, formats []string, question question) *cobra.Command {
	output := outputFlag(cmd, formats)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in, err := a.inputs(cmd)
		if err != nil {
			return err
		}
		session, err := ask.Open(cmd.Context(), in)
		if err != nil {
			return err
		}
		defer func() { _ = session.Close() }()
		answer, err := question(cmd.Context(), session, args)
		if err != nil {
			return err
		}
		a.stderr.Clear()
		if err := output.write(cmd, answer, session); err != nil {
			return err
		}
		if !answer.Yes() {
			return errNo
		}
		return nil
	}
	return cmd
}

func (a *app) fit() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fit [-f WORKLOAD]...",
		Short: "Do these pods fit, and where?",
		Long: `Place the pods that kubectl apply -f would bring or, without -f, the pending
ones. Pods of lower priority are preempted where the scheduler would do so.
The answer is yes if every pod has a node.`,
		Example: `  # Will this Deployment fit?
  kubectl whatif fit -f web.yaml

  # With one more node, in a saved cluster, pod by pod
  kubectl whatif fit -f web.yaml -f node.yaml --from prod.json.gz -o wide`,
		Args: noArguments,
	}
	a.workloadFlag(cmd)
	return a.asks(cmd, allFormats, func(ctx context.Context, s *ask.Session, _ []string) (report.Answer, error) {
		return s.Fit(ctx)
	})
}

func (a *app) scaleUp() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scale-up [-f WORKLOAD]... [--groups FILE | --group-by LABEL] [--packed]",
		Short: "Which nodes must be added, at least cost?",
		Long: `Plan new nodes for the pods that kubectl apply -f would bring or, without -f,
for the pending ones. The plan places as many as it can, and then spends least.
Without --groups, new nodes are like those that the cluster has.
The answer is yes if every pod has a node.`,
		Example: `  # Which nodes do the pending pods need?
  kubectl whatif scale-up

  # The cheapest mix of these node groups, as a web page
  kubectl whatif scale-up -f web.yaml --groups groups.yaml -o html > plan.html`,
		Args: noArguments,
	}
	a.workloadFlag(cmd)
	cmd.Flags().StringArrayVar(&a.in.Groups, "groups", nil, "the `FILE` of NodeGroups to choose from (repeatable)")
	cmd.Flags().StringVar(&a.in.GroupBy, "group-by", "", "infer the groups from the cluster's nodes by this `LABEL`")
	cmd.MarkFlagsMutuallyExclusive("groups", "group-by")
	packed := cmd.Flags().Bool("packed", false, "pack pods tightly; the scheduler spreads them, and may need more nodes")
	return a.asks(cmd, allFormats, func(ctx context.Context, s *ask.Session, _ []string) (report.Answer, error) {
		return s.ScaleUp(ctx, *packed)
	})
}

func (a *app) drain() *cobra.Command {
	var options simulator.DrainOptions
	var selector labels.Selector
	cmd := &cobra.Command{
		Use:   "drain (NODE... | -l SELECTOR) [--force] [--delete-emptydir-data] [--lost]",
		Short: "Can these nodes go, and where do their pods land?",
		Long: `Work out kubectl drain --ignore-daemonsets for some nodes together, with
disruption budgets. The answer is yes if every pod may leave and its
replacement has a node.`,
		Example: `  # Can these two nodes be drained together?
  kubectl whatif drain node-1 node-2

  # Does the cluster survive the loss of a zone?
  kubectl whatif drain --lost -l topology.kubernetes.io/zone=eu-west-1a`,
	}
	flags := cmd.Flags()
	query := flags.StringP("selector", "l", "", "drain the nodes that this label `SELECTOR` matches")
	flags.BoolVar(&options.Force, "force", false, "delete pods that have no controller")
	flags.BoolVar(&options.DeleteEmptyDirData, "delete-emptydir-data", false, "evict pods that have emptyDir volumes")
	flags.BoolVar(&options.Lost, "lost", false, "the nodes vanish at once, and nothing holds a pod back")
	flags.Bool("ignore-daemonsets", true, "accepted for kubectl drain's sake: DaemonSet pods always stay")
	flags.Lookup("ignore-daemonsets").Hidden = true
	cmd.Args = func(cmd *cobra.Command, nodes []string) (err error) {
		if selector, err = labels.Parse(*query); err != nil {
			return fmt.Errorf("--selector: %w", err)
		}
		if (len(nodes) == 0) == selector.Empty() {
			return usageError(cmd, errors.New("give either the nodes' names or -l SELECTOR"))
		}
		return nil
	}
	return a.asks(cmd, allFormats, func(ctx context.Context, s *ask.Session, nodes []string) (report.Answer, error) {
		return s.Drain(ctx, nodes, selector, options)
	})
}

func (a *app) consolidate() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "consolidate [--groups FILE]",
		Short: "Which nodes can be removed together?",
		Long: `Find nodes whose pods can all move to the others, the least used first.
Disruption budgets, and the annotations by which Cluster Autoscaler and
Karpenter keep a node, are honoured. The answer is yes if any node can go.`,
		Example: `  # Which nodes can go, and why must the others stay?
  kubectl whatif consolidate

  # What would that save?
  kubectl whatif consolidate --groups groups.yaml`,
		Args: noArguments,
	}
	cmd.Flags().StringArrayVar(&a.in.Groups, "groups", nil, "the `FILE` of NodeGroups that gives the nodes' costs (repeatable)")
	return a.asks(cmd, allFormats, func(ctx context.Context, s *ask.Session, _ []string) (report.Answer, error) {
		return s.Consolidate(ctx)
	})
}

func (a *app) capacity() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "capacity -f WORKLOAD",
		Short: "How many more replicas fit?",
		Long: `Count how many replicas of each workload fit beside the pods that the cluster
has, and say what stops the next. Each is counted as if it alone grew, and its
spec.replicas is not used. The answer is yes if one more of each fits.`,
		Example: `  # How far can this Deployment grow?
  kubectl get deployment web -o yaml | kubectl whatif capacity -f -`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(a.in.Workloads) == 0 {
				return usageError(cmd, errors.New("give the workloads with -f"))
			}
			return noArguments(cmd, args)
		},
	}
	a.workloadFlag(cmd)
	return a.asks(cmd, textFormats, func(ctx context.Context, s *ask.Session, _ []string) (report.Answer, error) {
		return s.Capacity(ctx)
	})
}

func (a *app) explain() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain (POD | -f WORKLOAD [POD])",
		Short: "What does each node say to this pod?",
		Long: `Give every node's verdict on one pod: each plugin that objects and what is in
the way, or each plugin's score. With -f and no name, the pod is the first of
the new ones that finds no node or, if all do, the first.
The answer is yes if it fits without preemption.`,
		Example: `  # Why is this pod pending?
  kubectl whatif explain -n shop web-0

  # What stops this workload, node by node?
  kubectl whatif explain -f web.yaml -o wide`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 || cmp.Or(args...) == "" && len(a.in.Workloads) == 0 {
				return usageError(cmd, errors.New("give one pod's name, or a workload with -f"))
			}
			return nil
		},
	}
	a.workloadFlag(cmd)
	return a.asks(cmd, textFormats, func(ctx context.Context, s *ask.Session, args []string) (report.Answer, error) {
		return s.Explain(ctx, cmp.Or(args...))
	})
}
