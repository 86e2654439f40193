# Objects to go with pod.yaml. Every "hunter2" is in a field that a capture must leave out.
apiVersion: v1
kind: Node
metadata:
  name: node-0
  annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true", example.com/token: hunter2}
spec: {providerID: "cloud://hunter2"}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  images: [{names: ["registry.example.com/shop/web:1.8.2"], sizeBytes: 90000000}]
  declaredFeatures: [VolumeBindMountOptions]
---
apiVersion: v1
kind: Secret
metadata: {name: token}
stringData: {token: hunter2}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, namespace: shop}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata:
      labels: {app: agent}
      annotations: {karpenter.sh/do-not-disrupt: "true", example.com/token: hunter2}
    spec:
      hostNetwork: true
      dnsPolicy: None
      dnsConfig: {nameservers: [192.0.2.53]}
      initContainers:
      - {name: sidecar, image: sidecar, restartPolicy: Always, command: [hunter2], resources: {limits: {cpu: 50m}}}
      containers:
      - name: agent
        image: agent
        ports: [{containerPort: 9100}]
        envFrom: [{secretRef: {name: hunter2}}]
        securityContext: {privileged: true}
        volumeMounts: [{name: host, mountPath: /host, mountPropagation: Bidirectional}]
      volumes:
      - {name: host, hostPath: {path: /}}
      - {name: vault, csi: {driver: vault.example.com, volumeAttributes: {token: hunter2}}}
      - {name: source, gitRepo: {repository: "https://me:hunter2@example.com/repo"}}
---
apiVersion: v1
kind: Pod
metadata: {name: resizing, namespace: shop}
spec:
  nodeName: node-0
  hostNetwork: true
  hostUsers: false
  containers:
  - name: app
    image: app
    resources: {requests: {cpu: 100m}}
    restartPolicy: Never
    restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [42]}}]
    volumeMounts: [{name: config, mountPath: /config, bindMountOptions: [noexec]}]
  volumes: [{name: config, secret: {secretName: hunter2}}]
status:
  conditions:
  - {type: PodResizeInProgress, status: "True"}
  - {type: DisruptionTarget, status: "True", reason: PreemptionByScheduler}
  containerStatuses: [{name: app, allocatedResources: {cpu: 100m}, resources: {requests: {cpu: "2"}}}]
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  mountOptions: [password=hunter2]
  csi: {driver: disk.example.com, volumeHandle: disk-1, volumeAttributes: {key: hunter2}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: disk, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}
provisioner: disk.example.com
parameters: {key: hunter2}
---
apiVersion: resource.k8s.io/v1
kind: ResourceClaim
metadata: {name: gpu, namespace: shop}
spec:
  devices:
    requests: [{name: gpu, exactly: {deviceClassName: gpu}}]
    config: [{opaque: {driver: gpu.example.com, parameters: {licence: hunter2}}}]
