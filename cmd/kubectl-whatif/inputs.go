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

// inputs completes the flags with what the kubeconfig says. With --from the
// kubeconfig is not read, so that an answer depends on the files alone.
func (a *app) inputs(cmd *cobra.Command) (in ask.Inputs, err error) {
	if err := refuseEmpty(cmd.Flags(), "from", "filename", "groups", "group-by", "scheduler-config"); err != nil {
		return in, err
	}
	in = a.in
	in.Stdin, in.Warn, in.Progress = cmd.InOrStdin(), a.stderr.Warn, a.stderr.Progress
	in.Namespace, in.OnlyNamespace = cmp.Or(*a.kube.Namespace, metav1.NamespaceDefault), *a.kube.Namespace != ""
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

// refuseEmpty keeps an unset shell variable from quietly changing the question.
func refuseEmpty(flags *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if !flags.Changed(name) {
			continue
		}
		value := flags.Lookup(name).Value
		values := []string{value.String()}
		if list, ok := value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if slices.Contains(values, "") {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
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
	return config, nil
}
