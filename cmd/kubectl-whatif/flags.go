package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kube-whatif/whatif/internal/ask"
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

// inputs completes the flags with what the kubeconfig says. With --from the
// kubeconfig is not read, so that an answer depends on the files alone.
func (a *app) inputs(cmd *cobra.Command) (in ask.Inputs, err error) {
	in = a.in
	in.Stdin, in.Warn, in.Progress = cmd.InOrStdin(), a.stderr.Warn, a.stderr.Progress
	in.Namespace, in.OnlyNamespace = cmp.Or(*a.kube.Namespace, metav1.NamespaceDefault), *a.kube.Namespace != ""
	// An unset shell variable must not quietly change the question.
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if slices.Contains([]string{"from", "filename", "groups", "group-by", "scheduler-config"}, flag.Name) && slices.Contains(values, "") {
			err = fmt.Errorf("--%s is empty", flag.Name)
		}
	})
	if err != nil {
		return in, err
	}
	if len(in.From) > 0 {
		if *a.kube.Context != "" || *a.kube.APIServer != "" {
			in.Warn("the cluster is read from --from, so --context and --server are not used")
		}
		return in, nil
	}
	if in.Live, err = a.server(); err != nil {
		return in, err
	}
	in.Namespace, _, err = a.kube.ToRawKubeConfigLoader().Namespace()
	return in, err
}

var errNoCluster = errors.New("no cluster to read: pass --from with a dump, or choose a kubeconfig context")

// server refuses the guess of localhost:8080 that clients make without a kubeconfig.
func (a *app) server() (*rest.Config, error) {
	config, err := a.kube.ToRESTConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errNoCluster
	} else if err != nil {
		return nil, err
	}
	kubeconfig, err := a.kube.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, err
	}
	named := slices.ContainsFunc(slices.Collect(maps.Values(kubeconfig.Clusters)), func(c *clientcmdapi.Cluster) bool { return c.Server == config.Host })
	if config.Host == clientcmd.ClusterDefaults.Server && !named && *a.kube.APIServer == "" {
		return nil, errNoCluster
	}
	config.WarningHandler = rest.NoWarnings{} // of API versions that the user did not choose
	return config, nil
}
