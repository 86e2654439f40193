--- # 1 new, 0 removed, 0 refused
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: sandbox, operator: Exists}]}]
      containers: [{name: main, image: "app:1"}]
--- # 2 new, 0 removed, 0 refused: nodes join
apiVersion: v1
kind: Node
metadata: {name: b, labels: {sandbox: "yes"}}
status:
  capacity: {cpu: 4, memory: 16Gi, pods: 110}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: cordoned, labels: {sandbox: "yes"}}
spec: {unschedulable: true}
status:
  capacity: {cpu: 4, memory: 16Gi, pods: 110}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: other, labels: {}}
status:
  capacity: {cpu: 4, memory: 16Gi, pods: 110}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata: {name: tainted, labels: {sandbox: "yes"}}
spec: {taints: [{key: gpu, effect: NoSchedule}]}
status:
  capacity: {cpu: 4, memory: 16Gi, pods: 110}
  conditions: [{type: Ready, status: "True"}]
--- # 3 new, 3 removed, 0 refused: a new image
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      hostNetwork: true
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: sandbox, operator: Exists}]}]
      containers: [{name: main, image: "app:2"}]
