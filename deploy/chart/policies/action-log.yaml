# Keeps the log of who has steered a request true: a write adds at most one line, in its user's own name.
# It also leaves to the operator the name of the person behind a request that it makes.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-action-log
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups:
          [
            apps.kruise.io,
            rollouts.kruise.io,
            operations.kubeblocks.io,
            apps.kubeblocks.io,
            business.tkestack.io,
          ]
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
            maintenancewindows,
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
    # The log has room for 50 lines of 1000 characters, and the oldest gives way.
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
        variables.added.endsWith('\n') && size(variables.added.split('\n')) == 2 && size(variables.added) <= 1001 &&
        variables.added.replace('\n', '\t').split('\t')[1] in
          ['', size(variables.user) > 400 ? variables.user.substring(0, 400) : variables.user]
    - name: isOperator
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
  # Either may be dropped, since a tool that replaces the whole object knows nothing of them.
  validations:
    - expression: variables.stated in ['', variables.before] || variables.addsOwnLine || variables.isOperator
      reason: Forbidden
      message: annotation sandglass.dev/actions can only get one more line, which must name the user who adds it
    - expression: >-
        variables.now[?'sandglass.dev/on-behalf-of'].orValue('') in
          ['', variables.was[?'sandglass.dev/on-behalf-of'].orValue('')] || variables.isOperator
      reason: Forbidden
      message: only the operator may set annotation sandglass.dev/on-behalf-of
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-action-log
spec:
  policyName: sandglass-action-log
  validationActions: [Deny]
