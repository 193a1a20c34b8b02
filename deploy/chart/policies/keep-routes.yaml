# Keeps a release's weights on a route when the route's own manifest is applied again.
# Any other change to the rules goes through, and the operator then puts the weights on the new rules.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-keep-routes
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [gateway.networking.k8s.io]
        apiVersions: ['*']
        resources: [httproutes, grpcroutes]
        operations: [UPDATE]
  matchConditions:
    - name: is-in-a-release
      expression: oldObject.metadata.?annotations[?'sandglass.dev/main-service'].hasValue()
    - name: is-foreign
      expression: dyn(request.options).?fieldManager.orValue('') != 'sandglass'
    - name: changes-rules
      expression: object.spec.?rules != oldObject.spec.?rules
  variables:
    - name: was
      expression: oldObject.metadata.annotations
    - name: canary
      expression: variables.was[?'sandglass.dev/canary-service'].orValue('')
    # Without those that were added for `match`, which have the canary as their only backend.
    - name: ownRules
      expression: >-
        oldObject.spec.rules.filter(rule, rule.?backendRefs.orValue([]).map(ref, ref.name) != [variables.canary])
    # For each of those rules, its backends as they were. A weight is in hundredths, as in a rule with a canary.
    - name: ownBackends
      expression: >-
        variables.ownRules.map(rule, rule.?backendRefs.orValue([])).map(refs,
          refs.transformList(i, ref, ref.name != variables.canary, {
            'ref': dyn(ref),
            'name': dyn(ref.name == variables.was['sandglass.dev/main-service'] ? variables.was['sandglass.dev/service'] : ref.name),
            'weight': dyn(
              !refs.exists(each, each.name == variables.canary) ? ref.?weight.orValue(1) * 100 :
              i + 1 < size(refs) && refs[i + 1].name == variables.canary ? ref.weight + refs[i + 1].weight : ref.weight)
          }))
    - name: isUnchanged
      expression: >-
        size(object.spec.?rules.orValue([])) == size(variables.ownRules) &&
        variables.ownRules.all(i, own, [object.spec.rules[i]].all(rule,
          [own, rule].all(each, each.all(field, field == 'backendRefs' || own[?field] == rule[?field])) &&
          size(rule.?backendRefs.orValue([])) == size(variables.ownBackends[i]) &&
          variables.ownBackends[i].all(j, backend, [rule.backendRefs[j]].all(ref,
            ref.name == backend.name && ref.?weight.orValue(1) * 100 == backend.weight &&
            [backend.ref, ref].all(each, each.all(field, field in ['name', 'weight'] || backend.ref[?field] == ref[?field]))))))
    # A replace drops them.
    - name: marks
      expression: >-
        ['service', 'main-service', 'canary-service', 'canary-weight'].map(name, 'sandglass.dev/' + name) +
        ['batchrelease.rollouts.kruise.io/control-info']
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          !variables.isUnchanged ? [] :
          [JSONPatch{op: 'replace', path: '/spec/rules', value: oldObject.spec.rules}] +
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
          variables.marks.map(key, key in variables.was,
            JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(key), value: variables.was[key]})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-keep-routes
spec:
  policyName: sandglass-keep-routes
