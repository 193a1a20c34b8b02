# A Custom or DataScript request runs a pod with its author's input, so the author must be able to do that too.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-tasks-need-pod-rights
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [operations.kubeblocks.io, apps.kubeblocks.io]
        apiVersions: ['*']
        resources: [opsrequests]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: runs-a-pod
      expression: object.?spec.?type.orValue('') in ['Custom', 'DataScript']
  variables:
    - name: changesSpec
      expression: >-
        oldObject == null ||
        ['type', 'custom', 'scriptSpec', 'clusterName', 'clusterRef'].exists(field,
          dyn(oldObject).?spec[?field] != dyn(object).?spec[?field])
    # The operator keeps there what a request carries out. If the record is dropped, the spec counts again.
    - name: changesRecord
      expression: >-
        oldObject != null && object.metadata.?annotations[?'sandglass.dev/record'].hasValue() &&
        object.metadata.?annotations[?'sandglass.dev/record'] != oldObject.metadata.?annotations[?'sandglass.dev/record']
    - name: isController
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
  validations:
    - expression: >-
        (!variables.changesSpec && (!variables.changesRecord || variables.isController)) ||
        authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: >-
        'spec.type ' + object.spec.type + ' runs a pod, and you may not create pods in namespace ' + request.namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-tasks-need-pod-rights
spec:
  policyName: sandglass-tasks-need-pod-rights
  validationActions: [Deny]
