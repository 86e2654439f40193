# Hard default spreading, scores that read devices, and filters in another order.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - plugins:
      filter:
        enabled:
          - name: TaintToleration
          - name: NodePorts
          - name: InterPodAffinity
          - name: NodeResourcesFit
          - name: DynamicResources
          - name: NodeAffinity
    pluginConfig:
      - name: PodTopologySpread
        args:
          defaultingType: List
          defaultConstraints:
            - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}
            - {maxSkew: 2, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway}
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: MostAllocated
            resources: [{name: cpu, weight: 1}, {name: example.com/gpu, weight: 5}]
      - name: InterPodAffinity
        args: {hardPodAffinityWeight: 50, ignorePreferredTermsOfExistingPods: true}
      - name: NodeAffinity
        args:
          addedAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 20
                preference: {matchExpressions: [{key: disk, operator: Exists}]}
