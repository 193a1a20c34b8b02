# Rendered from the chart by `npm run manifests`. Do not edit it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-action-log
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.kruise.io, rollouts.kruise.io, operations.kubeblocks.io, apps.kubeblocks.io, business.tkestack.io]
        apiVersions: ['*']
        resources: [containerrecreaterequests, batchreleases, opsrequests, imagenamespaces]
        operations: [CREATE, UPDATE]
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [workloadrestarts, releasepolicies, metricchecks]
        operations: [CREATE, UPDATE]
  variables:
    - name: was
      expression: 'oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})'
    - name: now
      expression: object.metadata.?annotations.orValue({})
    - name: before
      expression: string(variables.was[?'sandglass.dev/actions'].orValue(''))
    - name: stated
      expression: string(variables.now[?'sandglass.dev/actions'].orValue(''))
    - name: lines
      expression: variables.before.split('\n').filter(line, line != '' && size(line) <= 1000)
    - name: excess
      expression: 'size(variables.lines) > 49 ? size(variables.lines) - 49 : 0'
    - name: kept
      expression: variables.lines.map(line, line + '\n').join('').split('\n', variables.excess + 1)[variables.excess]
    - name: added
      expression: "variables.stated.startsWith(variables.kept) ? variables.stated.substring(size(variables.kept)) : ''"
    - name: user
      expression: request.userInfo.username.replace('\t', ' ').replace('\n', ' ')
    - name: addsOwnLine
      expression: >-
        variables.added.endsWith('\n') && size(variables.added.split('\n')) == 2 && size(variables.added) <=
        1001 && variables.added.replace('\n', '\t').split('\t')[1] in
          ['', size(variables.user) > 400 ? variables.user.substring(0, 400) : variables.user]
    - name: isOperator
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
  validations:
    - expression: variables.stated in ['', variables.before] || variables.addsOwnLine || variables.isOperator
      reason: Forbidden
      message: annotation sandglass.dev/actions can only get one more line, which must name the user who adds it
    - expression: |-
        variables.now[?'sandglass.dev/on-behalf-of'].orValue('') in
          ['', variables.was[?'sandglass.dev/on-behalf-of'].orValue('')] || variables.isOperator
      reason: Forbidden
      message: only the operator may set annotation sandglass.dev/on-behalf-of
---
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
  name: sandglass-release-access
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [rollouts.kruise.io]
        apiVersions: ['*']
        resources: [batchreleases]
        operations: [UPDATE]
  matchConditions:
    - name: has-access
      expression: oldObject.metadata.?annotations[?'sandglass.dev/access'].hasValue()
  variables:
    - name: was
      expression: oldObject.metadata.annotations
    - name: now
      expression: object.metadata.?annotations.orValue({})
    - name: rules
      expression: string(variables.was['sandglass.dev/access']).split(',')
    - name: policy
      expression: string(oldObject.metadata.?labels[?'sandglass.dev/release-policy'].orValue(''))
    - name: changed
      expression: variables.now.filter(key, variables.was[?key] != variables.now[?key]) + variables.was.filter(key,
        !(key in variables.now))
    - name: approves
      expression: "'sandglass.dev/approved' in variables.changed && 'sandglass.dev/approved' in variables.now"
    - name: overrides
      expression: "'sandglass.dev/promote-now' in variables.changed && 'sandglass.dev/promote-now' in variables.now"
    - name: isGarbageCollector
      expression: authorizer.group('sandglass.dev').resource('requests').check('delete').allowed()
    - name: changesTerms
      expression: >-
        variables.changed.exists(key, (key.startsWith('sandglass.dev/') ||
        key.startsWith('rollouts.kruise.io/')) &&
          !['approved', 'promote-now', 'paused', 'abort', 'retry', 'undo', 'actions'].exists(free, key == 'sandglass.dev/' + free)) ||
        object.?spec != oldObject.?spec || ['release-policy', 'release-policy-uid', 'works-on'].exists(key,
          object.metadata.?labels[?('sandglass.dev/' + key)] != oldObject.metadata.?labels[?('sandglass.dev/' + key)]) ||
        (object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences &&
        !variables.isGarbageCollector)
    - name: isOperator
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
    - name: hasApprove
      expression: authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace)
        .name(variables.policy).check('approve').allowed()
    - name: hasOverride
      expression: authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace)
        .name(variables.policy).check('override').allowed()
    - name: mayOverride
      expression: "!('requireVerbs' in variables.rules) || variables.hasOverride || variables.isOperator"
    - name: author
      expression: "'sandglass.dev/undo' in variables.was && 'sandglass.dev/changed-by' in variables.was ?
        variables.was['sandglass.dev/changed-by'].split('\\t')[0] :
        variables.was[?'sandglass.dev/on-behalf-of'].orValue('')"
    - name: isDenied
      expression: "'denyRequester' in variables.rules && variables.author == request.userInfo.username"
  validations:
    - expression: '!(variables.approves || variables.overrides) || !variables.isDenied'
      reason: Forbidden
      messageExpression: "'you changed this template, so someone else must approve or override it: ReleasePolicy ' +
        variables.policy + ' has spec.access.denyRequester'"
    - expression: '!variables.approves || variables.mayOverride || variables.hasApprove'
      reason: Forbidden
      messageExpression: "'approving takes the verb approve on releasepolicies/' + variables.policy"
    - expression: '!variables.overrides || variables.mayOverride'
      reason: Forbidden
      messageExpression: "'promote --now takes the verb override on releasepolicies/' + variables.policy"
    - expression: '!variables.changesTerms || variables.isOperator'
      reason: Forbidden
      messageExpression: "'the plan and the terms of this release come from ReleasePolicy ' + variables.policy + ',
        which has spec.access. Edit that instead'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-policy-access
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [releasepolicies]
        operations: [UPDATE, DELETE]
  matchConditions:
    - name: has-access
      expression: oldObject.spec.?access.?requireVerbs.orValue(false) ||
        oldObject.spec.?access.?denyRequester.orValue(false)
  variables:
    - name: hasOverride
      expression: authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace)
        .name(oldObject.metadata.name).check('override').allowed()
    - name: keepsSpec
      expression: |-
        [oldObject, object].all(each, dyn(each).spec.all(field,
          field == 'appliedGeneration' || dyn(object).spec[?field] == dyn(oldObject).spec[?field]))
    - name: isGarbageCollector
      expression: authorizer.group('sandglass.dev').resource('requests').check('delete').allowed()
  validations:
    - expression: '(object == null ? variables.isGarbageCollector : variables.keepsSpec) || variables.hasOverride'
      reason: Forbidden
      messageExpression: "'this policy has spec.access, so changing or deleting it takes the verb override on
        releasepolicies/' + oldObject.metadata.name"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-standalone-release-access
spec:
  failurePolicy: Ignore
  paramKind:
    apiVersion: sandglass.dev/v1alpha1
    kind: ReleasePolicy
  matchConstraints:
    resourceRules:
      - apiGroups: [rollouts.kruise.io]
        apiVersions: ['*']
        resources: [batchreleases]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: has-access
      expression: params.spec.?access.?requireVerbs.orValue(false) || params.spec.?access.?denyRequester.orValue(false)
  variables:
    - name: ties
      expression: >-
        [oldObject, object].map(each, each == null ? [false, false] : [
          [dyn(each).?spec.?workloadRef, dyn(each).?spec.?targetReference.?workloadRef].exists(ref,
            ref.?name.orValue('') == params.spec.workloadRef.name &&
            string(ref.?kind.orValue('')).trim().lowerAscii() == string(params.spec.workloadRef.kind).trim().lowerAscii()),
          dyn(each).metadata.?ownerReferences.orValue([]).exists(owner, owner.uid == params.metadata.uid)])
    - name: isOperator
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
    - name: hasOverride
      expression: authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace)
        .name(params.metadata.name).check('override').allowed()
  validations:
    - expression: '[0, 1].all(tie, variables.ties[0][tie] || !variables.ties[1][tie]) || variables.isOperator ||
        variables.hasOverride'
      reason: Forbidden
      messageExpression: "'this workload is under a policy with spec.access, so a release of your own takes the verb
        override on releasepolicies/' + params.metadata.name + '. Change the template instead'"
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
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-traffic-needs-rights
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [releasepolicies]
        operations: [CREATE, UPDATE]
      - apiGroups: [rollouts.kruise.io]
        apiVersions: ['*']
        resources: [batchreleases]
        operations: [CREATE, UPDATE]
  variables:
    - name: isPolicy
      expression: request.kind.kind == 'ReleasePolicy'
    - name: traffic
      expression: >-
        [oldObject, object].map(each, each == null ? dyn('') : variables.isPolicy ?
          dyn(each).?spec.?traffic.orValue('') : dyn(each).metadata.?annotations[?'sandglass.dev/traffic'].orValue(''))
    - name: smokeTests
      expression: >-
        [oldObject, object].map(each, each == null ? dyn('') : variables.isPolicy ?
          dyn(each).?spec.?smokeTests.orValue('') : dyn(each).metadata.?annotations[?'sandglass.dev/smoke-tests'].orValue(''))
    - name: routeKinds
      expression: "variables.traffic[1] in [variables.traffic[0], dyn('')] ? [] : variables.isPolicy ?
        variables.traffic[1].routes.map(route, string(route.?kind.orValue('HTTPRoute')).trim().lowerAscii()) :
        string(variables.traffic[1]).matches(r'(?i)grpcroute|[!\\\\]') ? ['httproute', 'grpcroute'] :
        ['httproute']"
    - name: setsSmokeTests
      expression: "!(variables.smokeTests[1] in [variables.smokeTests[0], dyn(''), dyn([])])"
    - name: isOperator
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
  validations:
    - expression: variables.routeKinds.all(kind, kind == 'grpcroute') || variables.isOperator ||
        authorizer.group('gateway.networking.k8s.io').resource('httproutes').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'traffic edits routes, and you may not patch httproutes in namespace ' + request.namespace"
    - expression: variables.routeKinds.all(kind, kind == 'httproute') || variables.isOperator ||
        authorizer.group('gateway.networking.k8s.io').resource('grpcroutes').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'traffic edits routes, and you may not patch grpcroutes in namespace ' + request.namespace"
    - expression: "!variables.setsSmokeTests || variables.isOperator ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()"
      reason: Forbidden
      messageExpression: "'a smoke test runs a Job, and you may not create jobs in namespace ' + request.namespace"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-action-log
spec:
  policyName: sandglass-action-log
  validationActions: [Deny]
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
  name: sandglass-release-access
spec:
  policyName: sandglass-release-access
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-policy-access
spec:
  policyName: sandglass-policy-access
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-standalone-release-access
spec:
  policyName: sandglass-standalone-release-access
  paramRef:
    selector: {}
    parameterNotFoundAction: Allow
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-traffic-needs-rights
spec:
  policyName: sandglass-traffic-needs-rights
  validationActions: [Deny]
