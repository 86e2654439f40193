--- # 2 new, 0 removed, 2 refused
apiVersion: v1
kind: ResourceQuota
metadata: {name: team}
spec: {hard: {requests.cpu: 5}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: "app:1", resources: {requests: {cpu: 2}}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: no-requests}
spec:
  selector: {matchLabels: {app: no-requests}}
  template:
    metadata: {labels: {app: no-requests}}
    spec:
      containers: [{name: main, image: "app:1"}]
--- # 1 new, 0 removed, 1 refused: it counts the pods that run
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: small}
spec:
  replicas: 2
  selector: {matchLabels: {app: small}}
  template:
    metadata: {labels: {app: small}}
    spec:
      containers: [{name: main, image: "app:1", resources: {requests: {cpu: 600m}}}]
