# Starting or steering a run takes the verb `run` on its Runbook. Stopping it, by abort or by deletion, takes no verb.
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
    # Any may be dropped, since a tool that replaces the whole object knows nothing of them.
    - name: set
      expression: variables.now.filter(key, variables.was[?key] != variables.now[?key])
    # Without its finalizer, a run that is deleted would skip `finally`.
    - name: steers
      expression: >-
        oldObject == null || object.spec != oldObject.spec ||
        ['retry', 'skip', 'undo'].exists(verb, ('sandglass.dev/' + verb) in variables.set) ||
        ('sandglass.dev/runbook-run' in oldObject.metadata.?finalizers.orValue([]) &&
          !('sandglass.dev/runbook-run' in object.metadata.?finalizers.orValue([])))
    - name: isOperator
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
    - name: mayRun
      expression: >-
        authorizer.group('sandglass.dev').resource('runbooks').namespace(request.namespace)
        .name(object.spec.runbook).check('run').allowed()
  validations:
    - expression: '!variables.steers || variables.mayRun || variables.isOperator'
      reason: Forbidden
      messageExpression: >-
        (oldObject == null ? 'starting' : 'steering') + ' a run takes the verb run on runbooks/' + object.spec.runbook
    - expression: >-
        !('sandglass.dev/requested-by' in variables.set) || variables.isOperator ||
        (oldObject == null && variables.now['sandglass.dev/requested-by'] == request.userInfo.username)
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
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-run-rights
spec:
  policyName: sandglass-run-rights
  validationActions: [Deny]
