package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// clusterFlags say which cluster to read, and what its scheduler is like.
func (a *app) clusterFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	a.kube.CacheDir = nil // nothing is cached
	a.kube.AddFlags(flags)
	// All of kubectl's flags work. Listing them would bury the command's own.
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	for name, usage := range map[string]string{
		"kubeconfig": "the kubeconfig file; kubectl's other connection flags work too",
		"context":    "the kubeconfig context to read",
		"namespace":  "the namespace of workloads that state none, and of the pending pods to count",
	} {
		flag := flags.Lookup(name)
		flag.Hidden, flag.Usage = false, usage
	}
	flags.StringArrayVar(&a.in.From, "from", nil, "read the cluster from this `PATH`: a file, a folder or - (repeatable)")
	flags.StringVar(&a.in.SchedulerConfig, "scheduler-config", "", "the cluster's KubeSchedulerConfiguration `FILE`")
	flags.StringSliceVar(&a.in.FeatureGates, "feature-gates", nil, "the cluster's feature `GATES`, such as GenericWorkload=true")
	complete(root, "context", a.completeContexts)
	complete(root, "feature-gates", completeGates)
}

func (a *app) workloadFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&a.in.Workloads, "filename", "f", nil, "the `PATH` of workloads to apply: a file, a folder or - (repeatable)")
}
