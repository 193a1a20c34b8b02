# A Custom or DataScript request, or one that sets variables for a restore, runs a pod with its author's input.
# So the author must be able to do that too.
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
  variables:
    - name: runsPod
      expression: >-
        object.?spec.?type.orValue('') in ['Custom', 'DataScript'] ||
        size(object.?spec.?restore.?env.orValue([])) > 0 ||
        object.?spec.?rebuildFrom.orValue([]).exists(entry, size(entry.?restoreEnv.orValue([])) > 0) ||
        object.?spec.?horizontalScaling.orValue([]).exists(entry,
          size(entry.?scaleOut.?fromBackup.?restoreEnv.orValue([])) > 0)
    - name: changesSpec
      expression: >-
        oldObject == null ||
        ['type', 'custom', 'scriptSpec', 'restore', 'rebuildFrom', 'horizontalScaling', 'clusterName', 'clusterRef']
          .exists(field, dyn(oldObject).?spec[?field] != dyn(object).?spec[?field])
    # The operator keeps there what a request carries out. If the record is dropped, the spec counts again.
    - name: changesRecord
      expression: >-
        oldObject != null && object.metadata.?annotations[?'sandglass.dev/record'].hasValue() &&
        object.metadata.?annotations[?'sandglass.dev/record'] != oldObject.metadata.?annotations[?'sandglass.dev/record']
    - name: isController
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
    - name: mayCreatePods
      expression: authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
  validations:
    - expression: '!variables.runsPod || !variables.changesSpec || variables.mayCreatePods'
      reason: Forbidden
      messageExpression: >-
        'this ' + object.spec.type + ' runs a pod, and you may not create pods in namespace ' + request.namespace
    - expression: '!variables.changesRecord || variables.isController || variables.mayCreatePods'
      reason: Forbidden
      messageExpression: >-
        'annotation sandglass.dev/record can make a request run a pod, and you may not create pods in namespace ' +
        request.namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-tasks-need-pod-rights
spec:
  policyName: sandglass-tasks-need-pod-rights
  validationActions: [Deny]
