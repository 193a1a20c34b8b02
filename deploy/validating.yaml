# Rendered from the chart by `npm run manifests`. Do not edit it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-crr-labels-come-from-admission
spec:
  failurePolicy: Fail
  paramKind:
    apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingWebhookConfiguration
  matchConstraints:
    objectSelector:
      matchExpressions:
        - key: crr.apps.kruise.io/node-name
          operator: Exists
    resourceRules:
      - apiGroups: [apps.kruise.io]
        apiVersions: ['*']
        resources: [containerrecreaterequests]
        operations: [CREATE]
  validations:
    - expression: params.?webhooks.orValue([]).exists(webhook, webhook.name == 'mcontainerrecreaterequest.kb.io')
      reason: Forbidden
      message: 'metadata.labels: remove the crr.apps.kruise.io/ labels, which are set at admission'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-crr-is-fixed-once-admitted
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.kruise.io]
        apiVersions: ['*']
        resources: [containerrecreaterequests]
        operations: [UPDATE]
  matchConditions:
    - name: has-a-node
      expression: object.metadata.?labels[?'crr.apps.kruise.io/node-name'].hasValue()
  variables:
    - name: isUnchanged
      expression: |-
        ['podName', 'containers', 'strategy', 'activeDeadlineSeconds'].all(field,
          dyn(object).?spec[?field] == dyn(oldObject).?spec[?field]) &&
        ['node-name', 'pod-uid'].all(name,
          object.metadata.?labels[?('crr.apps.kruise.io/' + name)] ==
          oldObject.metadata.?labels[?('crr.apps.kruise.io/' + name)])
    - name: isController
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed() ||
        authorizer.group('apps.kruise.io').resource('containerrecreaterequests').subresource('status')
        .check('patch').allowed()
  validations:
    - expression: variables.isUnchanged || variables.isController
      reason: Forbidden
      message: spec and the crr.apps.kruise.io/ labels are set at admission. Create another request instead
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-no-resume-with-recreate
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments]
        operations: [UPDATE]
  matchConditions:
    - name: steered-by-a-release
      expression: has(object.metadata.annotations) && 'batchrelease.rollouts.kruise.io/control-info' in
        object.metadata.annotations && 'rollouts.kruise.io/deployment-strategy' in object.metadata.annotations
  validations:
    - expression: object.spec.strategy.type != 'Recreate' || (has(object.spec.paused) && object.spec.paused)
      reason: Forbidden
      message: a BatchRelease holds this Deployment with the Recreate strategy, so resuming it would stop all of its
        old pods at once. Promote, abort or delete the release instead
---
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
        resources: [workloadrestarts]
        operations: [CREATE, UPDATE]
  variables:
    - name: stated
      expression: object.metadata.?annotations[?'sandglass.dev/requested-by'].orValue('')
    - name: proved
      expression: "oldObject == null ? request.userInfo.username :
        oldObject.metadata.?annotations[?'sandglass.dev/requested-by'].orValue('')"
  validations:
    - expression: variables.stated in ['', variables.proved]
      reason: Forbidden
      message: annotation sandglass.dev/requested-by must name the user who creates the request, and cannot change
---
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
        oldObject == null || ['type', 'custom', 'scriptSpec', 'restore', 'rebuildFrom', 'horizontalScaling',
        'clusterName', 'clusterRef']
          .exists(field, dyn(oldObject).?spec[?field] != dyn(object).?spec[?field])
    - name: changesRecord
      expression: oldObject != null && object.metadata.?annotations[?'sandglass.dev/record'].hasValue() &&
        object.metadata.?annotations[?'sandglass.dev/record'] !=
        oldObject.metadata.?annotations[?'sandglass.dev/record']
    - name: isController
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
    - name: mayCreatePods
      expression: authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
  validations:
    - expression: '!variables.runsPod || !variables.changesSpec || variables.mayCreatePods'
      reason: Forbidden
      messageExpression: "'this ' + object.spec.type + ' runs a pod, and you may not create pods in namespace ' +
        request.namespace"
    - expression: '!variables.changesRecord || variables.isController || variables.mayCreatePods'
      reason: Forbidden
      messageExpression: "'annotation sandglass.dev/record can make a request run a pod, and you may not create pods
        in namespace ' + request.namespace"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-crr-labels-come-from-admission
spec:
  policyName: sandglass-crr-labels-come-from-admission
  paramRef:
    name: kruise-mutating-webhook-configuration
    parameterNotFoundAction: Deny
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-crr-is-fixed-once-admitted
spec:
  policyName: sandglass-crr-is-fixed-once-admitted
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-no-resume-with-recreate
spec:
  policyName: sandglass-no-resume-with-recreate
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-requested-by
spec:
  policyName: sandglass-requested-by
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-tasks-need-pod-rights
spec:
  policyName: sandglass-tasks-need-pod-rights
  validationActions: [Deny]
