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
        resources:
          [
            workloadrestarts,
            releasepolicies,
            metricchecks,
            runbooks,
            runbookruns,
            approvals,
            maintenancewindows
          ]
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
    - expression: authorizer.group('sandglass.dev').resource('runbooks').namespace(request.namespace)
        .name(object.spec.?runbook.orValue('')).check('approve').allowed()
      reason: Forbidden
      messageExpression: "'approving or rejecting takes the verb approve on ' + (has(object.spec.runbook) ?
        'runbooks/' + object.spec.runbook : 'all runbooks, unless spec.runbook names one')"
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
          !['approved', 'promote-now', 'override-window', 'paused', 'abort', 'retry', 'undo', 'actions']
            .exists(free, key == 'sandglass.dev/' + free)) ||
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
        resources: [workloadrestarts, runbookruns]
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
  name: sandglass-run-rights
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [runbookruns]
        operations: [CREATE, UPDATE]
  variables:
    - name: was
      expression: 'oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})'
    - name: now
      expression: object.metadata.?annotations.orValue({})
    - name: set
      expression: variables.now.filter(key, variables.was[?key] != variables.now[?key])
    - name: steers
      expression: >-
        oldObject == null || object.spec != oldObject.spec || ['retry', 'skip', 'undo'].exists(verb,
        ('sandglass.dev/' + verb) in variables.set) || ('sandglass.dev/runbook-run' in
        oldObject.metadata.?finalizers.orValue([]) &&
          !('sandglass.dev/runbook-run' in object.metadata.?finalizers.orValue([])))
    - name: isOperator
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
    - name: mayRun
      expression: authorizer.group('sandglass.dev').resource('runbooks').namespace(request.namespace)
        .name(object.spec.runbook).check('run').allowed()
  validations:
    - expression: '!variables.steers || variables.mayRun || variables.isOperator'
      reason: Forbidden
      messageExpression: "(oldObject == null ? 'starting' : 'steering') + ' a run takes the verb run on runbooks/' +
        object.spec.runbook"
    - expression: "!('sandglass.dev/requested-by' in variables.set) || variables.isOperator || (oldObject == null &&
        variables.now['sandglass.dev/requested-by'] == request.userInfo.username)"
      reason: Forbidden
      message: annotation sandglass.dev/requested-by must name the user who creates the request, and cannot change
    - expression: "!('sandglass.dev/scheduled-for' in variables.set) || variables.isOperator"
      reason: Forbidden
      message: only the operator may set annotation sandglass.dev/scheduled-for
    - expression: oldObject == null || object.spec.?parameters.orValue({}) == oldObject.spec.?parameters.orValue({})
      reason: Forbidden
      message: spec.parameters cannot change; create another run
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-runbook-rights
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [runbooks]
        operations: [CREATE, UPDATE]
  matchConditions:
    - name: changes-spec
      expression: oldObject == null || object.spec != oldObject.spec
  variables:
    - name: here
      expression: "' in namespace ' + request.namespace"
    - name: actions
      expression: |-
        (object.spec.steps + object.spec.?finally.orValue([])).map(step, [step] + step.?parallel.orValue([]))
          .map(group, group + group.filter(step, has(step.undo)).map(step, step.undo))
    - name: used
      expression: |-
        ['restart', 'release', 'promote', 'checks', 'job'].filter(name,
          variables.actions.exists(group, group.exists(action, name in action)))
    - name: operations
      expression: variables.actions.map(group, group.filter(action, has(action.operation)).map(action, action.operation))
    - name: releases
      expression: variables.actions.map(group, group.filter(action, has(action.release)).map(action, action.release))
    - name: usesCurrent
      expression: variables.operations.exists(group, group.exists(spec, has(spec.clusterName) || !has(spec.clusterRef)))
    - name: usesLegacy
      expression: variables.operations.exists(group, group.exists(spec, has(spec.clusterRef)))
    - name: runsPod
      expression: >-
        variables.operations.exists(group, group.exists(spec,
          spec.?type.orValue('') in ['Custom', 'DataScript'] ||
          size(spec.?restore.?env.orValue([])) > 0 ||
          spec.?rebuildFrom.orValue([]).exists(entry, size(entry.?restoreEnv.orValue([])) > 0) ||
          spec.?horizontalScaling.orValue([]).exists(entry, size(entry.?scaleOut.?fromBackup.?restoreEnv.orValue([])) > 0)))
    - name: workloads
      expression: |-
        ['deployments.apps', 'statefulsets.apps', 'daemonsets.apps',
          'clonesets.apps.kruise.io', 'statefulsets.apps.kruise.io', 'daemonsets.apps.kruise.io']
    - name: namedWorkloads
      expression: |-
        variables.releases.map(group, group.map(spec,
          string(spec.?workloadRef.?kind.orValue('')).trim().lowerAscii() + 's.' +
          string(spec.?workloadRef.?apiVersion.orValue('')).trim().lowerAscii().split('/')[0]))
    - name: released
      expression: |-
        variables.workloads.filter(workload, variables.namedWorkloads.exists(group,
          group.exists(named, named == workload || !(named in variables.workloads))))
    - name: routeKinds
      expression: >-
        ['httproute', 'grpcroute'].filter(kind, variables.releases.exists(group, group.exists(spec,
          spec.?traffic.?routes.orValue([]).exists(route,
            string(route.?kind.orValue('HTTPRoute')).trim().lowerAscii() != (kind == 'httproute' ? 'grpcroute' : 'httproute')))))
    - name: hasSmokeTests
      expression: variables.releases.exists(group, group.exists(spec, spec.?smokeTests.orValue([]) != []))
    - name: fleet
      expression: |-
        [string(object.spec.?forEach.?kind.orValue('')).trim().lowerAscii() + 's',
          string(object.spec.?forEach.?apiVersion.orValue('')).trim().lowerAscii().split('/')[0]]
  validations:
    - expression: "!variables.usesCurrent ||
        authorizer.group('operations.kubeblocks.io').resource('opsrequests').namespace(request.namespace).che\
        ck('create').allowed()"
      reason: Forbidden
      messageExpression: "'a step is an operation, and you may not create opsrequests.operations.kubeblocks.io' +
        variables.here"
    - expression: "!variables.usesCurrent ||
        authorizer.group('operations.kubeblocks.io').resource('opsrequests').namespace(request.namespace).che\
        ck('patch').allowed()"
      reason: Forbidden
      messageExpression: "'an abort cancels an operation, and you may not patch
        opsrequests.operations.kubeblocks.io' + variables.here"
    - expression: "!variables.usesCurrent ||
        authorizer.group('operations.kubeblocks.io').resource('opsrequests').namespace(request.namespace).che\
        ck('delete').allowed()"
      reason: Forbidden
      messageExpression: "'an abort withdraws an operation, and you may not delete
        opsrequests.operations.kubeblocks.io' + variables.here"
    - expression: "!variables.usesLegacy ||
        authorizer.group('apps.kubeblocks.io').resource('opsrequests').namespace(request.namespace).check('cr\
        eate').allowed()"
      reason: Forbidden
      messageExpression: "'a step is an operation, and you may not create opsrequests.apps.kubeblocks.io' + variables.here"
    - expression: "!variables.usesLegacy ||
        authorizer.group('apps.kubeblocks.io').resource('opsrequests').namespace(request.namespace).check('pa\
        tch').allowed()"
      reason: Forbidden
      messageExpression: "'an abort cancels an operation, and you may not patch opsrequests.apps.kubeblocks.io' +
        variables.here"
    - expression: "!variables.usesLegacy ||
        authorizer.group('apps.kubeblocks.io').resource('opsrequests').namespace(request.namespace).check('de\
        lete').allowed()"
      reason: Forbidden
      messageExpression: "'an abort withdraws an operation, and you may not delete opsrequests.apps.kubeblocks.io' +
        variables.here"
    - expression: "!variables.runsPod ||
        authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()"
      reason: Forbidden
      messageExpression: "'an operation runs a pod, and you may not create pods' + variables.here"
    - expression: "!('restart' in variables.used) ||
        authorizer.group('sandglass.dev').resource('workloadrestarts').namespace(request.namespace).check('cr\
        eate').allowed()"
      reason: Forbidden
      messageExpression: "'a step is a restart, and you may not create workloadrestarts.sandglass.dev' + variables.here"
    - expression: "!('restart' in variables.used) ||
        authorizer.group('sandglass.dev').resource('workloadrestarts').namespace(request.namespace).check('pa\
        tch').allowed()"
      reason: Forbidden
      messageExpression: "'an abort stops a restart, and you may not patch workloadrestarts.sandglass.dev' + variables.here"
    - expression: "!('release' in variables.used) ||
        authorizer.group('rollouts.kruise.io').resource('batchreleases').namespace(request.namespace).check('\
        create').allowed()"
      reason: Forbidden
      messageExpression: "'a step is a release, and you may not create batchreleases.rollouts.kruise.io' + variables.here"
    - expression: "!('release' in variables.used || 'promote' in variables.used) ||
        authorizer.group('rollouts.kruise.io').resource('batchreleases').namespace(request.namespace).check('\
        patch').allowed()"
      reason: Forbidden
      messageExpression: "'a step steers a release, and you may not patch batchreleases.rollouts.kruise.io' + variables.here"
    - expression: "!('release' in variables.used) ||
        authorizer.group('rollouts.kruise.io').resource('batchreleases').namespace(request.namespace).check('\
        delete').allowed()"
      reason: Forbidden
      messageExpression: "'an abort withdraws a release, and you may not delete batchreleases.rollouts.kruise.io' +
        variables.here"
    - expression: "!('deployments.apps' in variables.released) ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('patch').allowed(\
        )"
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch deployments.apps' + variables.here"
    - expression: "!('statefulsets.apps' in variables.released) ||
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).check('patch').allowed\
        ()"
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch statefulsets.apps' + variables.here"
    - expression: "!('daemonsets.apps' in variables.released) ||
        authorizer.group('apps').resource('daemonsets').namespace(request.namespace).check('patch').allowed()"
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch daemonsets.apps' + variables.here"
    - expression: "!('clonesets.apps.kruise.io' in variables.released) ||
        authorizer.group('apps.kruise.io').resource('clonesets').namespace(request.namespace).check('patch').\
        allowed()"
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch clonesets.apps.kruise.io' + variables.here"
    - expression: "!('statefulsets.apps.kruise.io' in variables.released) ||
        authorizer.group('apps.kruise.io').resource('statefulsets').namespace(request.namespace).check('patch\
        ').allowed()"
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch statefulsets.apps.kruise.io' + variables.here"
    - expression: "!('daemonsets.apps.kruise.io' in variables.released) ||
        authorizer.group('apps.kruise.io').resource('daemonsets').namespace(request.namespace).check('patch')\
        .allowed()"
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch daemonsets.apps.kruise.io' + variables.here"
    - expression: "!('httproute' in variables.routeKinds) ||
        authorizer.group('gateway.networking.k8s.io').resource('httproutes').namespace(request.namespace).che\
        ck('patch').allowed()"
      reason: Forbidden
      messageExpression: "'traffic edits routes, and you may not patch httproutes.gateway.networking.k8s.io' + variables.here"
    - expression: "!('grpcroute' in variables.routeKinds) ||
        authorizer.group('gateway.networking.k8s.io').resource('grpcroutes').namespace(request.namespace).che\
        ck('patch').allowed()"
      reason: Forbidden
      messageExpression: "'traffic edits routes, and you may not patch grpcroutes.gateway.networking.k8s.io' + variables.here"
    - expression: "!('promote' in variables.used) ||
        authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace).check('app\
        rove').allowed()"
      reason: Forbidden
      messageExpression: "'a step promotes a release, and you may not approve releasepolicies.sandglass.dev' + variables.here"
    - expression: "!('job' in variables.used || variables.hasSmokeTests) ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()"
      reason: Forbidden
      messageExpression: "'a step runs a Job, and you may not create jobs.batch' + variables.here"
    - expression: "!('job' in variables.used) ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('patch').allowed()"
      reason: Forbidden
      messageExpression: "'an abort stops a Job, and you may not patch jobs.batch' + variables.here"
    - expression: "!('checks' in variables.used) ||
        authorizer.group('sandglass.dev').resource('metricchecks').namespace(request.namespace).check('get').\
        allowed()"
      reason: Forbidden
      messageExpression: "'a step reads checks, and you may not get metricchecks.sandglass.dev' + variables.here"
    - expression: "!has(object.spec.forEach) ||
        authorizer.group(variables.fleet[1]).resource(variables.fleet[0]).namespace(request.namespace).check(\
        'list').allowed()"
      reason: Forbidden
      messageExpression: "'forEach selects targets, and you may not list ' + variables.fleet.join('.') + variables.here"
    - expression: "!has(object.spec.schedule) ||
        authorizer.group('sandglass.dev').resource('runbooks').namespace(request.namespace)
        .name(object.metadata.name).check('run').allowed()"
      reason: Forbidden
      messageExpression: "'a schedule starts runs, and you may not run runbooks/' + object.metadata.name + variables.here"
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
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-window-override
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [rollouts.kruise.io]
        apiVersions: ['*']
        resources: [batchreleases]
        operations: [CREATE, UPDATE]
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [runbookruns]
        operations: [CREATE, UPDATE]
  variables:
    - name: was
      expression: 'oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})'
    - name: now
      expression: object.metadata.?annotations.orValue({})
    - name: override
      expression: string(variables.now[?'sandglass.dev/override-window'].orValue(''))
    - name: parts
      expression: variables.override.split(':', 2).map(part, part.trim())
    - name: leavesWindow
      expression: >-
        'sandglass.dev/window' in variables.was &&
        oldObject.metadata.?labels[?'sandglass.dev/release-policy'].hasValue() &&
        (variables.now[?'sandglass.dev/window'] != variables.was[?'sandglass.dev/window'] ||
          !object.metadata.?labels[?'sandglass.dev/release-policy'].hasValue()) &&
        !authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
    - name: overrides
      expression: variables.override != '' && (variables.leavesWindow || variables.override !=
        variables.was[?'sandglass.dev/override-window'].orValue(''))
  validations:
    - expression: "!variables.overrides || (size(variables.parts) == 2 && !('' in variables.parts))"
      reason: Forbidden
      message: 'annotation sandglass.dev/override-window must name a window and give a reason, as in "sunday-night:
        the disk is full"'
    - expression: "!variables.overrides ||
        authorizer.group('sandglass.dev').resource('maintenancewindows').namespace(request.namespace)
        .name(variables.parts[0]).check('override').allowed()"
      reason: Forbidden
      messageExpression: "'overriding a window takes the verb override on maintenancewindows/' + variables.parts[0]"
    - expression: "!variables.leavesWindow || variables.parts[0] == string(variables.was['sandglass.dev/window']).trim()"
      reason: Forbidden
      message: the window of this release comes from its ReleasePolicy. Edit that, or override the window with
        annotation sandglass.dev/override-window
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
  name: sandglass-approval-rights
spec:
  policyName: sandglass-approval-rights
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
  name: sandglass-run-rights
spec:
  policyName: sandglass-run-rights
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-runbook-rights
spec:
  policyName: sandglass-runbook-rights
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
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-window-override
spec:
  policyName: sandglass-window-override
  validationActions: [Deny]
