# kruise-daemon acts on any request that has its node's label, and trusts the pod UID and hooks written in it.
# So those must come from admission: Kruise's webhook, or the operator.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-crr-labels-come-from-admission
spec:
  failurePolicy: Fail
  paramKind: { apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration }
  matchConstraints:
    objectSelector:
      matchExpressions:
        - { key: crr.apps.kruise.io/node-name, operator: Exists }
    resourceRules:
      - apiGroups: [apps.kruise.io]
        apiVersions: ['*']
        resources: [containerrecreaterequests]
        operations: [CREATE]
  validations:
    # Kruise's webhook has run by now, if there is one, and has overwritten what the author wrote.
    - expression: params.?webhooks.orValue([]).exists(webhook, webhook.name == 'mcontainerrecreaterequest.kb.io')
      reason: Forbidden
      message: 'metadata.labels: remove the crr.apps.kruise.io/ labels, which are set at admission'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-crr-labels-come-from-admission
spec:
  policyName: sandglass-crr-labels-come-from-admission
  paramRef: { name: kruise-mutating-webhook-configuration, parameterNotFoundAction: Deny }
  validationActions: [Deny]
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
    # The TTL may change at any time.
    - name: isUnchanged
      expression: >-
        ['podName', 'containers', 'strategy', 'activeDeadlineSeconds'].all(field,
          dyn(object).?spec[?field] == dyn(oldObject).?spec[?field]) &&
        ['node-name', 'pod-uid'].all(name,
          object.metadata.?labels[?('crr.apps.kruise.io/' + name)] ==
          oldObject.metadata.?labels[?('crr.apps.kruise.io/' + name)])
    # Either right counts only over the whole cluster, which a namespace's own administrator cannot grant.
    - name: isController
      expression: >-
        authorizer.group('sandglass.dev').resource('requests').check('admit').allowed() ||
        authorizer.group('apps.kruise.io').resource('containerrecreaterequests').subresource('status')
        .check('patch').allowed()
  validations:
    - expression: variables.isUnchanged || variables.isController
      reason: Forbidden
      message: spec and the crr.apps.kruise.io/ labels are set at admission. Create another request instead
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-crr-is-fixed-once-admitted
spec:
  policyName: sandglass-crr-is-fixed-once-admitted
  validationActions: [Deny]
