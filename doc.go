// Package whatif is the root of a library that holds a Kubernetes cluster in
// memory and runs kube-scheduler's plugins against it. It has no code of its
// own: start with [github.com/kube-whatif/whatif/snapshot] and
// [github.com/kube-whatif/whatif/simulator].
package whatif
