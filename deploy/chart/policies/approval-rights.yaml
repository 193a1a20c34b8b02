# Makes an Approval's `by` true. Its CRD keeps it from changing, and the operator checks that its run is of that Runbook.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-approval-rights
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [approvals]
        operations: [CREATE]
  validations:
    - expression: object.spec.by == request.userInfo.username
      reason: Forbidden
      messageExpression: "'spec.by must be your own user name, ' + request.userInfo.username"
    - expression: >-
        authorizer.group('sandglass.dev').resource('runbooks').namespace(request.namespace)
        .name(object.spec.?runbook.orValue('')).check('approve').allowed()
      reason: Forbidden
      messageExpression: >-
        'approving or rejecting takes the verb approve on ' +
        (has(object.spec.runbook) ? 'runbooks/' + object.spec.runbook : 'all runbooks, unless spec.runbook names one')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-approval-rights
spec:
  policyName: sandglass-approval-rights
  validationActions: [Deny]
