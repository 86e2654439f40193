// Package e2e checks whatif against a real control plane. Each test predicts with
// the library, lets etcd, kube-apiserver, kube-controller-manager and
// kube-scheduler do the same thing, and compares.
//
// The tests build those programs from the modules that go.mod pins, into ../bin,
// and run them on loopback. They never read your kubeconfig.
//
//	go test -count=1 -timeout=45m ./...
package e2e
