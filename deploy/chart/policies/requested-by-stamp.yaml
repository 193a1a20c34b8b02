# Writes the authenticated user's name on each new request, however it was made.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-requested-by
spec:
  # A request with no name is better than none. A false name is refused by the validating policy.
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.kruise.io, rollouts.kruise.io, operations.kubeblocks.io, apps.kubeblocks.io]
        apiVersions: ['*']
        resources: [containerrecreaterequests, batchreleases, opsrequests]
        operations: [CREATE]
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [workloadrestarts, runbookruns]
        operations: [CREATE]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
          [JSONPatch{op: 'add', path: '/metadata/annotations/sandglass.dev~1requested-by', value: request.userInfo.username}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-requested-by
spec:
  policyName: sandglass-requested-by
