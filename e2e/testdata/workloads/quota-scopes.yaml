--- # 3 new, 0 removed, 1 refused
apiVersion: v1
kind: ResourceQuota
metadata: {name: idle}
spec: {hard: {pods: 1}, scopes: [BestEffort]}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: idle}
spec:
  replicas: 2
  selector: {matchLabels: {app: idle}}
  template:
    metadata: {labels: {app: idle}}
    spec:
      containers: [{name: main, image: "app:1"}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: busy}
spec:
  replicas: 2
  selector: {matchLabels: {app: busy}}
  template:
    metadata: {labels: {app: busy}}
    spec:
      containers: [{name: main, image: "app:1", resources: {requests: {cpu: 1}}}]
