# A pod as a cluster holds it, with a proxy beside the application. Every "hunter2" is
# in a field that a capture must leave out.
apiVersion: v1
kind: Pod
metadata:
  name: web-6d4cf56db6-x7k2p
  generateName: web-6d4cf56db6-
  namespace: shop
  uid: 0b7a3c52-61f4-4f0e-9a55-2f6f4f1f7c11
  resourceVersion: "48211"
  creationTimestamp: "2026-03-01T10:00:00Z"
  labels: {app.kubernetes.io/name: web, app.kubernetes.io/part-of: shop, app.kubernetes.io/version: 1.8.2, pod-template-hash: 6d4cf56db6}
  annotations:
    cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
    checksum/config: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
    prometheus.io/port: "9090"
    prometheus.io/scrape: "true"
    kubectl.kubernetes.io/last-applied-configuration: '{"env":"hunter2"}'
  ownerReferences:
  - {apiVersion: apps/v1, kind: ReplicaSet, name: web-6d4cf56db6, uid: 5c1f0a9e-0d55-4b1b-8f3e-7d1d8f2f9a20, controller: true, blockOwnerDeletion: true}
  managedFields:
  - manager: kube-controller-manager
    operation: Update
    apiVersion: v1
    time: "2026-03-01T10:00:00Z"
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations: {.: {}, f:checksum/config: {}, f:prometheus.io/port: {}, f:prometheus.io/scrape: {}}
        f:generateName: {}
        f:labels: {.: {}, f:app.kubernetes.io/name: {}, f:app.kubernetes.io/part-of: {}, f:app.kubernetes.io/version: {}, f:pod-template-hash: {}}
        f:ownerReferences: {.: {}, 'k:{"uid":"5c1f0a9e-0d55-4b1b-8f3e-7d1d8f2f9a20"}': {}}
      f:spec:
        f:containers:
          k:{"name":"web"}: &container
            .: {}
            f:args: {}
            f:env:
              .: {}
              k:{"name":"DATABASE_PASSWORD"}: &env {.: {}, f:name: {}, f:value: {}}
              k:{"name":"LOG_LEVEL"}: *env
              k:{"name":"OTEL_EXPORTER_OTLP_ENDPOINT"}: *env
              k:{"name":"POD_NAME"}: {.: {}, f:name: {}, f:valueFrom: {.: {}, f:fieldRef: {}}}
            f:image: {}
            f:imagePullPolicy: {}
            f:livenessProbe: &probe {.: {}, f:failureThreshold: {}, f:httpGet: {.: {}, f:path: {}, f:port: {}, f:scheme: {}}, f:periodSeconds: {}, f:successThreshold: {}, f:timeoutSeconds: {}}
            f:name: {}
            f:ports: {.: {}, 'k:{"containerPort":8080,"protocol":"TCP"}': {.: {}, f:containerPort: {}, f:name: {}, f:protocol: {}}}
            f:readinessProbe: *probe
            f:resources: {.: {}, f:limits: {.: {}, f:memory: {}}, f:requests: {.: {}, f:cpu: {}, f:memory: {}}}
            f:terminationMessagePath: {}
            f:terminationMessagePolicy: {}
          k:{"name":"proxy"}: *container
        f:dnsPolicy: {}
        f:enableServiceLinks: {}
        f:restartPolicy: {}
        f:schedulerName: {}
        f:securityContext: {}
        f:terminationGracePeriodSeconds: {}
  - manager: kubelet
    operation: Update
    apiVersion: v1
    time: "2026-03-01T10:00:09Z"
    subresource: status
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:conditions:
          k:{"type":"ContainersReady"}: &condition {.: {}, f:lastProbeTime: {}, f:lastTransitionTime: {}, f:status: {}, f:type: {}}
          k:{"type":"Initialized"}: *condition
          k:{"type":"PodReadyToStartContainers"}: *condition
          k:{"type":"Ready"}: *condition
        f:containerStatuses: {}
        f:hostIP: {}
        f:phase: {}
        f:podIP: {}
        f:startTime: {}
spec:
  nodeName: node-0
  serviceAccountName: web
  priority: 0
  preemptionPolicy: PreemptLowerPriority
  imagePullSecrets: [{name: hunter2}]
  securityContext: {runAsNonRoot: true, fsGroup: 1000}
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  containers:
  - name: web
    image: registry.example.com/shop/web:1.8.2
    command: [/web]
    args: [--token=hunter2, --listen=:8080]
    env: &variables
    - {name: DATABASE_PASSWORD, value: hunter2}
    - {name: LOG_LEVEL, value: info}
    - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: "http://collector.monitoring.svc:4317"}
    - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    ports: [{name: http, containerPort: 8080}]
    resources: &web {requests: {cpu: 250m, memory: 512Mi}, limits: {memory: 512Mi}}
    livenessProbe: &check {httpGet: {path: "/healthz?key=hunter2", port: 8080}}
    readinessProbe: *check
    lifecycle: {preStop: {exec: {command: [/logout, hunter2]}}}
    securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: &mounts
    - {name: config, mountPath: /etc/web, readOnly: true}
    - {name: cache, mountPath: /var/cache/web}
    - {name: kube-api-access-9xk2d, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
  - name: proxy
    image: registry.example.com/mesh/proxy:1.24.0
    env: *variables
    ports: [{name: metrics, containerPort: 9090}]
    resources: &proxy {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: "1", memory: 256Mi}}
    readinessProbe: *check
    volumeMounts: *mounts
  volumes:
  - {name: config, secret: {secretName: hunter2}}
  - {name: cache, emptyDir: {}}
  - name: kube-api-access-9xk2d
    projected:
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}
      - downwardAPI: {items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]}
status:
  phase: Running
  qosClass: Burstable
  startTime: "2026-03-01T10:00:00Z"
  hostIP: 192.0.2.10
  hostIPs: [{ip: 192.0.2.10}]
  podIP: 198.51.100.7
  podIPs: [{ip: 198.51.100.7}]
  conditions:
  - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: "2026-03-01T10:00:02Z"}
  - {type: Initialized, status: "True", lastTransitionTime: "2026-03-01T10:00:00Z"}
  - {type: Ready, status: "True", lastTransitionTime: "2026-03-01T10:00:09Z"}
  - {type: ContainersReady, status: "True", lastTransitionTime: "2026-03-01T10:00:09Z"}
  - {type: PodScheduled, status: "True", lastTransitionTime: "2026-03-01T10:00:00Z"}
  containerStatuses:
  - name: web
    ready: true
    started: true
    restartCount: 1
    image: registry.example.com/shop/web:1.8.2
    imageID: registry.example.com/shop/web@sha256:2c26b46b68ffc68ff99b453c1d30413413422d706483bfa0f98a5e886266e7ae
    containerID: containerd://fcde2b2edba56bf408601fb721fe9b5c338d10ee429ea04fae5511b68fbf8fb9
    state: {running: {startedAt: "2026-03-01T10:00:05Z"}}
    lastState: {terminated: {exitCode: 1, message: cannot log in with hunter2}}
    allocatedResources: {cpu: 250m, memory: 512Mi}
    resources: *web
    volumeMounts: *mounts
  - name: proxy
    ready: true
    started: true
    image: registry.example.com/mesh/proxy:1.24.0
    imageID: registry.example.com/mesh/proxy@sha256:baa5a0964d3320fbc0c6a922140453c8513ea24ab8fd0577034804a967248096
    containerID: containerd://7d865e959b2466918c9863afca942d0fb89d7c9ac0c99bafc3749504ded97730
    state: {running: {startedAt: "2026-03-01T10:00:03Z"}}
    allocatedResources: {cpu: 100m, memory: 128Mi}
    resources: *proxy
    volumeMounts: *mounts
