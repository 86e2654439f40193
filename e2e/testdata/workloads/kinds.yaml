--- # 9 new, 0 removed, 0 refused
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: set}
spec:
  selector: {matchLabels: {app: set}}
  template:
    metadata: {labels: {app: set}}
    spec:
      hostNetwork: true
      containers: [{name: main, image: app, ports: [{containerPort: 80}]}]
---
apiVersion: v1
kind: ReplicationController
metadata: {name: old}
spec:
  replicas: 2
  template:
    metadata: {labels: {app: old}}
    spec:
      initContainers: [{name: proxy, image: proxy, restartPolicy: Always, resources: {limits: {cpu: 100u}}}]
      containers: [{name: main, image: "app:1"}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: queue}
spec:
  parallelism: 2
  template:
    metadata: {labels: {app: queue}}
    spec:
      restartPolicy: Never
      resources: {limits: {cpu: 2, memory: 1Gi}}
      containers: [{name: main, image: "app:1", resources: {requests: {cpu: 1}}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: indexed}
spec:
  parallelism: 5
  completions: 3
  completionMode: Indexed
  template:
    metadata: {labels: {app: indexed}}
    spec:
      restartPolicy: Never
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 1
            podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {}, matchLabelKeys: [batch.kubernetes.io/job-completion-index]}
      containers: [{name: main, image: "app:1"}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended}
spec:
  suspend: true
  template:
    metadata: {labels: {app: suspended}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "app:1"}]
---
apiVersion: v1
kind: Pod
metadata: {name: bare}
spec:
  tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists}]
  containers: [{name: main, image: "app:1", resources: {limits: {memory: 1Gi}}}]
--- # 0 new, 1 removed, 0 refused: a Job gives up a pod
apiVersion: batch/v1
kind: Job
metadata: {name: queue}
spec:
  parallelism: 1
  template:
    metadata: {labels: {app: queue}}
    spec:
      restartPolicy: Never
      resources: {limits: {cpu: 2, memory: 1Gi}}
      containers: [{name: main, image: "app:1", resources: {requests: {cpu: 1}}}]
