# Gives a ReleasePolicy a new generation whenever it is applied, changed or not. Its status is then out of date
# for Helm, Argo CD and `kubectl wait`, until the operator has looked at the workload that was applied before it.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-applied-generation
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [releasepolicies]
        operations: [UPDATE]
  # A request that matches none is spared the 503 of an API server that has yet to learn a new CRD's schema.
  matchConditions:
    - name: is-applied
      expression: >-
        dyn(request.options).?fieldManager.orValue('').matches('^(kubectl|argocd-controller)$|helm') ||
        object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').endsWith('\n')
  variables:
    - name: lastApplied
      expression: object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')
    # Only tools that apply once for each delivery: a controller that applies at every change would never rest.
    # In a dry run, it would show as drift. A changed spec is validated anew, which an invalid one would not pass.
    - name: counts
      expression: >-
        dyn(request.options).?fieldManager.orValue('').matches('^(kubectl(-client-side-apply)?|argocd-controller)$|helm') &&
        !request.dryRun &&
        !oldObject.?status.?conditions.orValue([]).exists(each, each.reason == 'InvalidPolicy')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.counts ?
          [JSONPatch{op: 'add', path: '/spec/appliedGeneration', value: oldObject.metadata.generation + 1}] : []
    # A client-side apply sends nothing for an unchanged object. It does send the final newline of this annotation.
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.lastApplied.endsWith('\n') ?
          [JSONPatch{op: 'replace', path: '/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration',
            value: variables.lastApplied.trim()}] : []
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-applied-generation
spec:
  policyName: sandglass-applied-generation
