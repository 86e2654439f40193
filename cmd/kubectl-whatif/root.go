package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kube-whatif/whatif/internal/ask"
	"github.com/kube-whatif/whatif/internal/console"
)

// app is what the commands share: their flags, and standard error.
type app struct {
	in     ask.Inputs
	kube   *genericclioptions.ConfigFlags
	stderr *console.Console
}

func newRoot(stderr *console.Console) *cobra.Command {
	a := &app{kube: genericclioptions.NewConfigFlags(true), stderr: stderr}
	root := &cobra.Command{
		Use:         "kubectl-whatif",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl whatif"},
		Short:       "Ask what kube-scheduler would do, without changing the cluster",
		Long: `Ask what kube-scheduler would do, without changing the cluster.

The cluster is the kubeconfig's, which is only read, or the files given with
--from. The exit status is 0 for yes, 1 for no and 2 for an error.`,
		Example: `  # Will this release fit?
  helm template shop ./chart | kubectl whatif fit -f -

  # Why is this pod pending?
  kubectl whatif explain -n shop web-0

  # Save the cluster, then see whether it survives the loss of a zone
  kubectl whatif capture prod.json.gz
  kubectl whatif drain --lost -l topology.kubernetes.io/zone=eu-west-1a --from prod.json.gz`,
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          unknownCommand,
		RunE:          func(cmd *cobra.Command, _ []string) error { return cmd.Help() },

		SuggestionsMinimumDistance: 2,
	}
	root.SetFlagErrorFunc(usageError)
	a.clusterFlags(root)
	cobra.EnableCommandSorting = false
	root.AddCommand(a.fit(), a.scaleUp(), a.drain(), a.consolidate(), a.capacity(), a.explain(), a.capture(), newVersion())
	return root
}

func unknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], strings.Join(near, " or "))
	}
	return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
}

// noArguments catches the second file of "-f a.yaml b.yaml", and a forgotten -f.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	return usageError(cmd, errors.New("unexpected argument "+args[0]+": each file needs a flag of its own"))
}

// arguments drops the program's name. For a plugin's completions, kubectl runs
// a program called kubectl_complete-whatif, which can be a link to this one.
func arguments(args []string) []string {
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl_complete-") {
		return append([]string{cobra.ShellCompRequestCmd}, args[1:]...)
	}
	return args[1:]
}
