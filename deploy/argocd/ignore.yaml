# Merge this into the Application, so that the hold is no difference. Keep the kinds that it has,
# and add `name:` to spare workloads that have no policy.
spec:
  ignoreDifferences:
    - { group: apps, kind: Deployment, jsonPointers: [/spec/paused] }
    - { group: apps, kind: StatefulSet, jsonPointers: [/spec/updateStrategy/rollingUpdate/partition] }
    - { group: apps, kind: DaemonSet, jsonPointers: [/spec/updateStrategy/type] }
    - { group: apps.kruise.io, kind: CloneSet, jsonPointers: [/spec/updateStrategy/partition] }
    - {
        group: apps.kruise.io,
        kind: StatefulSet,
        jsonPointers: [/spec/updateStrategy/rollingUpdate/partition],
      }
    - { group: apps.kruise.io, kind: DaemonSet, jsonPointers: [/spec/updateStrategy/rollingUpdate/partition] }
    # For a route in `traffic`: the rules that a release adds for `match`, and then the backends that it splits.
    - group: gateway.networking.k8s.io
      kind: HTTPRoute
      jqPathExpressions: &weights
        - .spec.rules[]? | select(.backendRefs[0].weight == 1000000)
        - .spec.rules[]?.backendRefs
    - { group: gateway.networking.k8s.io, kind: GRPCRoute, jqPathExpressions: *weights }
