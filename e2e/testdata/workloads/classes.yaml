--- # 3 new, 0 removed, 2 refused
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: usual}
value: 10
globalDefault: true
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: polite}
value: 100
preemptionPolicy: Never
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandbox}
handler: sandbox
overhead: {podFixed: {cpu: 250m, memory: 120Mi}}
scheduling: {nodeSelector: {sandbox: "yes"}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: usual}
spec:
  selector: {matchLabels: {app: usual}}
  template:
    metadata: {labels: {app: usual}}
    spec:
      containers: [{name: main, image: "app:1"}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: critical}
spec:
  selector: {matchLabels: {app: critical}}
  template:
    metadata: {labels: {app: critical}}
    spec:
      priorityClassName: system-node-critical
      containers: [{name: main, image: "app:1"}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: sandboxed}
spec:
  selector: {matchLabels: {app: sandboxed}}
  template:
    metadata: {labels: {app: sandboxed}}
    spec:
      priorityClassName: polite
      runtimeClassName: sandbox
      containers: [{name: main, image: "app:1"}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: unknown-priority}
spec:
  selector: {matchLabels: {app: unknown-priority}}
  template:
    metadata: {labels: {app: unknown-priority}}
    spec:
      priorityClassName: absent
      containers: [{name: main, image: "app:1"}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: unknown-runtime}
spec:
  selector: {matchLabels: {app: unknown-runtime}}
  template:
    metadata: {labels: {app: unknown-runtime}}
    spec:
      runtimeClassName: absent
      containers: [{name: main, image: "app:1"}]
