# A release that is too large for examples/cluster.yaml.
apiVersion: batch/v1
kind: Job
metadata:
  name: reindex
  namespace: shop
spec:
  parallelism: 2
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: reindex
          image: reindex
          resources:
            requests: {cpu: "6", memory: 24Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  replicas: 12
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: web}
      containers:
        - name: web
          image: web
          resources:
            requests: {cpu: "1", memory: 2Gi}
