# The operator carries out a Runbook's steps with its own rights. So the author must be able to do each of them too.
# CEL's budget allows an expression two checks of a right, and a policy 28. This one has 26, each on its own.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-runbook-rights
spec:
  # A step's body is free-form. If its type makes an expression fail, only who has the right gets through.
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
    # For each step: itself, the members of its `parallel`, and the undo of each. CEL cannot flatten a list.
    - name: actions
      expression: >-
        (object.spec.steps + object.spec.?finally.orValue([])).map(step, [step] + step.?parallel.orValue([]))
          .map(group, group + group.filter(step, has(step.undo)).map(step, step.undo))
    - name: used
      expression: >-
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
    # As in sandglass-tasks-need-pod-rights.
    - name: runsPod
      expression: >-
        variables.operations.exists(group, group.exists(spec,
          spec.?type.orValue('') in ['Custom', 'DataScript'] ||
          size(spec.?restore.?env.orValue([])) > 0 ||
          spec.?rebuildFrom.orValue([]).exists(entry, size(entry.?restoreEnv.orValue([])) > 0) ||
          spec.?horizontalScaling.orValue([]).exists(entry, size(entry.?scaleOut.?fromBackup.?restoreEnv.orValue([])) > 0)))
    # A workload or a route of a kind that we cannot read here counts as every kind.
    - name: workloads
      expression: >-
        ['deployments.apps', 'statefulsets.apps', 'daemonsets.apps',
          'clonesets.apps.kruise.io', 'statefulsets.apps.kruise.io', 'daemonsets.apps.kruise.io']
    - name: namedWorkloads
      expression: >-
        variables.releases.map(group, group.map(spec,
          string(spec.?workloadRef.?kind.orValue('')).trim().lowerAscii() + 's.' +
          string(spec.?workloadRef.?apiVersion.orValue('')).trim().lowerAscii().split('/')[0]))
    - name: released
      expression: >-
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
      expression: >-
        [string(object.spec.?forEach.?kind.orValue('')).trim().lowerAscii() + 's',
          string(object.spec.?forEach.?apiVersion.orValue('')).trim().lowerAscii().split('/')[0]]
  validations:
    - expression: >-
        !variables.usesCurrent ||
        authorizer.group('operations.kubeblocks.io').resource('opsrequests').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: "'a step is an operation, and you may not create opsrequests.operations.kubeblocks.io' + variables.here"
    - expression: >-
        !variables.usesCurrent ||
        authorizer.group('operations.kubeblocks.io').resource('opsrequests').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'an abort cancels an operation, and you may not patch opsrequests.operations.kubeblocks.io' + variables.here"
    - expression: >-
        !variables.usesCurrent ||
        authorizer.group('operations.kubeblocks.io').resource('opsrequests').namespace(request.namespace).check('delete').allowed()
      reason: Forbidden
      messageExpression: "'an abort withdraws an operation, and you may not delete opsrequests.operations.kubeblocks.io' + variables.here"
    - expression: >-
        !variables.usesLegacy ||
        authorizer.group('apps.kubeblocks.io').resource('opsrequests').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: "'a step is an operation, and you may not create opsrequests.apps.kubeblocks.io' + variables.here"
    - expression: >-
        !variables.usesLegacy ||
        authorizer.group('apps.kubeblocks.io').resource('opsrequests').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'an abort cancels an operation, and you may not patch opsrequests.apps.kubeblocks.io' + variables.here"
    - expression: >-
        !variables.usesLegacy ||
        authorizer.group('apps.kubeblocks.io').resource('opsrequests').namespace(request.namespace).check('delete').allowed()
      reason: Forbidden
      messageExpression: "'an abort withdraws an operation, and you may not delete opsrequests.apps.kubeblocks.io' + variables.here"
    - expression: >-
        !variables.runsPod ||
        authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: "'an operation runs a pod, and you may not create pods' + variables.here"
    - expression: >-
        !('restart' in variables.used) ||
        authorizer.group('sandglass.dev').resource('workloadrestarts').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: "'a step is a restart, and you may not create workloadrestarts.sandglass.dev' + variables.here"
    - expression: >-
        !('restart' in variables.used) ||
        authorizer.group('sandglass.dev').resource('workloadrestarts').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'an abort stops a restart, and you may not patch workloadrestarts.sandglass.dev' + variables.here"
    - expression: >-
        !('release' in variables.used) ||
        authorizer.group('rollouts.kruise.io').resource('batchreleases').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: "'a step is a release, and you may not create batchreleases.rollouts.kruise.io' + variables.here"
    - expression: >-
        !('release' in variables.used || 'promote' in variables.used) ||
        authorizer.group('rollouts.kruise.io').resource('batchreleases').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'a step steers a release, and you may not patch batchreleases.rollouts.kruise.io' + variables.here"
    - expression: >-
        !('release' in variables.used) ||
        authorizer.group('rollouts.kruise.io').resource('batchreleases').namespace(request.namespace).check('delete').allowed()
      reason: Forbidden
      messageExpression: "'an abort withdraws a release, and you may not delete batchreleases.rollouts.kruise.io' + variables.here"
    - expression: >-
        !('deployments.apps' in variables.released) ||
        authorizer.group('apps').resource('deployments').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch deployments.apps' + variables.here"
    - expression: >-
        !('statefulsets.apps' in variables.released) ||
        authorizer.group('apps').resource('statefulsets').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch statefulsets.apps' + variables.here"
    - expression: >-
        !('daemonsets.apps' in variables.released) ||
        authorizer.group('apps').resource('daemonsets').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch daemonsets.apps' + variables.here"
    - expression: >-
        !('clonesets.apps.kruise.io' in variables.released) ||
        authorizer.group('apps.kruise.io').resource('clonesets').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch clonesets.apps.kruise.io' + variables.here"
    - expression: >-
        !('statefulsets.apps.kruise.io' in variables.released) ||
        authorizer.group('apps.kruise.io').resource('statefulsets').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch statefulsets.apps.kruise.io' + variables.here"
    - expression: >-
        !('daemonsets.apps.kruise.io' in variables.released) ||
        authorizer.group('apps.kruise.io').resource('daemonsets').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'a release changes images, and you may not patch daemonsets.apps.kruise.io' + variables.here"
    - expression: >-
        !('httproute' in variables.routeKinds) ||
        authorizer.group('gateway.networking.k8s.io').resource('httproutes').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'traffic edits routes, and you may not patch httproutes.gateway.networking.k8s.io' + variables.here"
    - expression: >-
        !('grpcroute' in variables.routeKinds) ||
        authorizer.group('gateway.networking.k8s.io').resource('grpcroutes').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'traffic edits routes, and you may not patch grpcroutes.gateway.networking.k8s.io' + variables.here"
    - expression: >-
        !('promote' in variables.used) ||
        authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace).check('approve').allowed()
      reason: Forbidden
      messageExpression: "'a step promotes a release, and you may not approve releasepolicies.sandglass.dev' + variables.here"
    - expression: >-
        !('job' in variables.used || variables.hasSmokeTests) ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: "'a step runs a Job, and you may not create jobs.batch' + variables.here"
    - expression: >-
        !('job' in variables.used) ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'an abort stops a Job, and you may not patch jobs.batch' + variables.here"
    - expression: >-
        !('checks' in variables.used) ||
        authorizer.group('sandglass.dev').resource('metricchecks').namespace(request.namespace).check('get').allowed()
      reason: Forbidden
      messageExpression: "'a step reads checks, and you may not get metricchecks.sandglass.dev' + variables.here"
    - expression: >-
        !has(object.spec.forEach) ||
        authorizer.group(variables.fleet[1]).resource(variables.fleet[0]).namespace(request.namespace).check('list').allowed()
      reason: Forbidden
      messageExpression: "'forEach selects targets, and you may not list ' + variables.fleet.join('.') + variables.here"
    - expression: >-
        !has(object.spec.schedule) ||
        authorizer.group('sandglass.dev').resource('runbooks').namespace(request.namespace)
        .name(object.metadata.name).check('run').allowed()
      reason: Forbidden
      messageExpression: "'a schedule starts runs, and you may not run runbooks/' + object.metadata.name + variables.here"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-runbook-rights
spec:
  policyName: sandglass-runbook-rights
  validationActions: [Deny]
