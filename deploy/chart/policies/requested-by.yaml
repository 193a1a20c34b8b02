# Refuses a request that names anyone but its author, so that `sandglass history` can trust the name.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-requested-by
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.kruise.io, rollouts.kruise.io, operations.kubeblocks.io, apps.kubeblocks.io]
        apiVersions: ['*']
        resources: [containerrecreaterequests, batchreleases, opsrequests]
        operations: [CREATE, UPDATE]
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [workloadrestarts, runbookruns]
        operations: [CREATE, UPDATE]
  variables:
    - name: stated
      expression: object.metadata.?annotations[?'sandglass.dev/requested-by'].orValue('')
    - name: proved
      expression: >-
        oldObject == null ? request.userInfo.username :
        oldObject.metadata.?annotations[?'sandglass.dev/requested-by'].orValue('')
  validations:
    # It may be dropped, since a tool that replaces the whole object knows nothing of it.
    - expression: variables.stated in ['', variables.proved]
      reason: Forbidden
      message: annotation sandglass.dev/requested-by must name the user who creates the request, and cannot change
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-requested-by
spec:
  policyName: sandglass-requested-by
  validationActions: [Deny]
