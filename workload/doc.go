// Package workload plays Kubernetes' controllers and admission: it turns
// workloads into the pods, device claims and volume claims that an API server
// would hold. It schedules nothing.
//
// [Apply] gives the state after kubectl apply has settled. A [Factory] makes the
// single pods that plans need: a new node's DaemonSet pods, an evicted pod's
// replacement, one more replica.
//
// Defaults, validation, admission and DaemonSet placement are Kubernetes' own
// code. Admission webhooks, policies and Pod Security do not run.
//
// The replicas of one template share all that is equal between them, so never
// edit an object that this package returns. Names and UIDs depend on the input
// alone.
package workload
