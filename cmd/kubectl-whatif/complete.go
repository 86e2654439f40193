package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
)

// complete panics if the command has no such flag.
func complete(cmd *cobra.Command, flag string, choices cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, choices); err != nil {
		panic(err)
	}
}

func (a *app) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	kubeconfig, err := a.kube.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	return slices.Sorted(maps.Keys(kubeconfig.Contexts)), cobra.ShellCompDirectiveNoFileComp
}

// completeGates offers to flip each gate that can be flipped.
func completeGates(_ *cobra.Command, _ []string, typed string) (choices []string, _ cobra.ShellCompDirective) {
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	for name, spec := range utilfeature.DefaultMutableFeatureGate.GetAll() {
		choice := earlier + string(name) + "=true"
		if spec.Default {
			choice = earlier + string(name) + "=false"
		}
		if !spec.LockToDefault && strings.HasPrefix(choice, typed) {
			choices = append(choices, choice)
		}
	}
	slices.Sort(choices)
	return choices, cobra.ShellCompDirectiveNoFileComp
}
