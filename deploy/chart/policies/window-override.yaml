# Starting outside a MaintenanceWindow takes the verb `override` on it, and a reason.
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
    # A standalone release's window is its author's own. Without its label, a policy's release would pass for one.
    - name: leavesWindow
      expression: >-
        'sandglass.dev/window' in variables.was &&
        oldObject.metadata.?labels[?'sandglass.dev/release-policy'].hasValue() &&
        (variables.now[?'sandglass.dev/window'] != variables.was[?'sandglass.dev/window'] ||
          !object.metadata.?labels[?'sandglass.dev/release-policy'].hasValue()) &&
        !authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
    - name: overrides
      expression: >-
        variables.override != '' &&
        (variables.leavesWindow || variables.override != variables.was[?'sandglass.dev/override-window'].orValue(''))
  validations:
    - expression: "!variables.overrides || (size(variables.parts) == 2 && !('' in variables.parts))"
      reason: Forbidden
      message: 'annotation sandglass.dev/override-window must name a window and give a reason, as in "sunday-night: the disk is full"'
    - expression: >-
        !variables.overrides ||
        authorizer.group('sandglass.dev').resource('maintenancewindows').namespace(request.namespace)
        .name(variables.parts[0]).check('override').allowed()
      reason: Forbidden
      messageExpression: "'overriding a window takes the verb override on maintenancewindows/' + variables.parts[0]"
    - expression: "!variables.leavesWindow || variables.parts[0] == string(variables.was['sandglass.dev/window']).trim()"
      reason: Forbidden
      message: >-
        the window of this release comes from its ReleasePolicy. Edit that, or override the window with
        annotation sandglass.dev/override-window
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-window-override
spec:
  policyName: sandglass-window-override
  validationActions: [Deny]
