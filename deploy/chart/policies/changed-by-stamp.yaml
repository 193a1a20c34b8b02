# Writes on a workload under a ReleasePolicy who has changed its template, and why, for the release of that template.
# No other write can alter the stamp, so neither `kubectl rollout undo` nor a manifest brings an older one back.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-changed-by
spec:
  # `denyRequester` relies on the name.
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    objectSelector:
      matchExpressions:
        - { key: sandglass.dev/release-policy, operator: Exists }
    resourceRules:
      - apiGroups: [apps, apps.kruise.io]
        apiVersions: ['*']
        resources: [deployments, statefulsets, daemonsets, clonesets]
        operations: [CREATE, UPDATE]
  variables:
    - name: was
      expression: 'oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})'
    - name: now
      expression: object.metadata.?annotations.orValue({})
    # The operator only puts templates back. An administrator may `admit` too, like anything else.
    - name: isNew
      expression: >-
        oldObject != null && object.spec.template != oldObject.spec.template && (
          !authorizer.group('sandglass.dev').resource('requests').check('admit').allowed() ||
          authorizer.group('sandglass.dev').resource('requests').check('anything').allowed())
    # Only a policy's label keeps the stamp true.
    - name: before
      expression: >-
        [oldObject, object].all(each, each != null && dyn(each).metadata.?labels[?'sandglass.dev/release-policy'].hasValue()) ?
        string(variables.was[?'sandglass.dev/changed-by'].orValue('')) : ''
    - name: stated
      expression: string(variables.now[?'kubernetes.io/change-cause'].orValue(''))
    # A cause that the write leaves as it was is that of an earlier template.
    - name: cause
      expression: >-
        variables.stated == variables.was[?'kubernetes.io/change-cause'].orValue('') ? '' :
        size(variables.stated) > 300 ? variables.stated.substring(0, 300) : variables.stated
    # The user, the resourceVersion that was changed and the cause, with tabs between them.
    - name: stamp
      expression: >-
        variables.isNew ?
          request.userInfo.username.replace('\t', ' ') + '\t' + string(oldObject.metadata.resourceVersion) + '\t' + variables.cause :
        variables.before.endsWith('\t') ? variables.before + variables.cause : variables.before
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.stamp == variables.now[?'sandglass.dev/changed-by'].orValue('') ? [] :
          variables.stamp == '' ? [JSONPatch{op: 'remove', path: '/metadata/annotations/sandglass.dev~1changed-by'}] :
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}]) +
          [JSONPatch{op: 'add', path: '/metadata/annotations/sandglass.dev~1changed-by', value: variables.stamp}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-changed-by
spec:
  policyName: sandglass-changed-by
