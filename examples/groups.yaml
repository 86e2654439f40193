# The nodes that the cluster can add, and what one costs for an hour.
---
apiVersion: whatif/v1alpha1
kind: NodeGroup
metadata: {name: small-a}
spec:
  cost: 0.2
  maxNewNodes: 10
  template:
    metadata:
      labels: {topology.kubernetes.io/zone: zone-a, node.kubernetes.io/instance-type: small}
    status:
      allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: whatif/v1alpha1
kind: NodeGroup
metadata: {name: small-b}
spec:
  cost: 0.2
  maxNewNodes: 10
  template:
    metadata:
      labels: {topology.kubernetes.io/zone: zone-b, node.kubernetes.io/instance-type: small}
    status:
      allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
---
apiVersion: whatif/v1alpha1
kind: NodeGroup
metadata: {name: large-a}
spec:
  cost: 0.7
  maxNewNodes: 10
  template:
    metadata:
      labels: {topology.kubernetes.io/zone: zone-a, node.kubernetes.io/instance-type: large}
    status:
      allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
---
apiVersion: whatif/v1alpha1
kind: NodeGroup
metadata: {name: large-b}
spec:
  cost: 0.7
  maxNewNodes: 10
  template:
    metadata:
      labels: {topology.kubernetes.io/zone: zone-b, node.kubernetes.io/instance-type: large}
    status:
      allocatable: {cpu: "16", memory: 64Gi, pods: "110"}
