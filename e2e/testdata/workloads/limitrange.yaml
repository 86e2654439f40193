--- # 2 new, 0 removed, 2 refused
apiVersion: v1
kind: LimitRange
metadata: {name: limits}
spec:
  limits:
  - {type: Container, default: {cpu: 1}, defaultRequest: {cpu: 500m}, max: {memory: 2Gi}}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: defaults}
spec:
  selector: {matchLabels: {app: defaults}}
  template:
    metadata: {labels: {app: defaults}}
    spec:
      initContainers: [{name: setup, image: setup}]
      containers: [{name: main, image: "app:1"}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: some}
spec:
  selector: {matchLabels: {app: some}}
  template:
    metadata: {labels: {app: some}}
    spec:
      containers: [{name: main, image: "app:1", resources: {limits: {cpu: 3}}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: above-max}
spec:
  selector: {matchLabels: {app: above-max}}
  template:
    metadata: {labels: {app: above-max}}
    spec:
      containers: [{name: main, image: "app:1", resources: {limits: {memory: 3Gi}}}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: above-default-limit}
spec:
  selector: {matchLabels: {app: above-default-limit}}
  template:
    metadata: {labels: {app: above-default-limit}}
    spec:
      containers: [{name: main, image: "app:1", resources: {requests: {cpu: 2}}}]
