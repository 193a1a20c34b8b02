# The operator edits routes and runs Jobs for whoever sets `traffic` or `smokeTests`. So they must be able to do that too.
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
    # Both are the value before the write and after it, or '' for none.
    - name: traffic
      expression: >-
        [oldObject, object].map(each, each == null ? dyn('') : variables.isPolicy ?
          dyn(each).?spec.?traffic.orValue('') : dyn(each).metadata.?annotations[?'sandglass.dev/traffic'].orValue(''))
    - name: smokeTests
      expression: >-
        [oldObject, object].map(each, each == null ? dyn('') : variables.isPolicy ?
          dyn(each).?spec.?smokeTests.orValue('') : dyn(each).metadata.?annotations[?'sandglass.dev/smoke-tests'].orValue(''))
    # CEL cannot parse the annotation. Any may name an HTTPRoute, which is the default, and an escape or a tag could spell the other.
    - name: routeKinds
      expression: >-
        variables.traffic[1] in [variables.traffic[0], dyn('')] ? [] :
        variables.isPolicy ? variables.traffic[1].routes.map(route, string(route.?kind.orValue('HTTPRoute')).trim().lowerAscii()) :
        string(variables.traffic[1]).matches(r'(?i)grpcroute|[!\\]') ? ['httproute', 'grpcroute'] : ['httproute']
    - name: setsSmokeTests
      expression: "!(variables.smokeTests[1] in [variables.smokeTests[0], dyn(''), dyn([])])"
    - name: isOperator
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
  validations:
    - expression: >-
        variables.routeKinds.all(kind, kind == 'grpcroute') || variables.isOperator ||
        authorizer.group('gateway.networking.k8s.io').resource('httproutes').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'traffic edits routes, and you may not patch httproutes in namespace ' + request.namespace"
    - expression: >-
        variables.routeKinds.all(kind, kind == 'httproute') || variables.isOperator ||
        authorizer.group('gateway.networking.k8s.io').resource('grpcroutes').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: "'traffic edits routes, and you may not patch grpcroutes in namespace ' + request.namespace"
    - expression: >-
        !variables.setsSmokeTests || variables.isOperator ||
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      messageExpression: "'a smoke test runs a Job, and you may not create jobs in namespace ' + request.namespace"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-traffic-needs-rights
spec:
  policyName: sandglass-traffic-needs-rights
  validationActions: [Deny]
