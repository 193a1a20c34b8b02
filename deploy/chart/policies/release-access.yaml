# Enforces a ReleasePolicy's `access`, which the operator copies to its releases. Stopping or going back takes no verb.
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
      expression: >-
        variables.now.filter(key, variables.was[?key] != variables.now[?key]) +
        variables.was.filter(key, !(key in variables.now))
    - name: approves
      expression: "'sandglass.dev/approved' in variables.changed && 'sandglass.dev/approved' in variables.now"
    - name: overrides
      expression: "'sandglass.dev/promote-now' in variables.changed && 'sandglass.dev/promote-now' in variables.now"
    # It may delete anything in the cluster, even what does not exist.
    - name: isGarbageCollector
      expression: authorizer.group('sandglass.dev').resource('requests').check('delete').allowed()
    - name: changesTerms
      expression: >-
        variables.changed.exists(key, (key.startsWith('sandglass.dev/') || key.startsWith('rollouts.kruise.io/')) &&
          !['approved', 'promote-now', 'override-window', 'paused', 'abort', 'retry', 'undo', 'actions']
            .exists(free, key == 'sandglass.dev/' + free)) ||
        object.?spec != oldObject.?spec ||
        ['release-policy', 'release-policy-uid', 'works-on'].exists(key,
          object.metadata.?labels[?('sandglass.dev/' + key)] != oldObject.metadata.?labels[?('sandglass.dev/' + key)]) ||
        (object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences && !variables.isGarbageCollector)
    - name: isOperator
      expression: authorizer.group('sandglass.dev').resource('requests').check('admit').allowed()
    - name: hasApprove
      expression: >-
        authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace)
        .name(variables.policy).check('approve').allowed()
    - name: hasOverride
      expression: >-
        authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace)
        .name(variables.policy).check('override').allowed()
    - name: mayOverride
      expression: "!('requireVerbs' in variables.rules) || variables.hasOverride || variables.isOperator"
    # The release of an undo is on behalf of whoever asked for that, and a retry of it releases the template.
    - name: author
      expression: >-
        'sandglass.dev/undo' in variables.was && 'sandglass.dev/changed-by' in variables.was ?
        variables.was['sandglass.dev/changed-by'].split('\t')[0] : variables.was[?'sandglass.dev/on-behalf-of'].orValue('')
    - name: isDenied
      expression: "'denyRequester' in variables.rules && variables.author == request.userInfo.username"
  validations:
    - expression: '!(variables.approves || variables.overrides) || !variables.isDenied'
      reason: Forbidden
      messageExpression: >-
        'you changed this template, so someone else must approve or override it: ReleasePolicy ' + variables.policy +
        ' has spec.access.denyRequester'
    - expression: '!variables.approves || variables.mayOverride || variables.hasApprove'
      reason: Forbidden
      messageExpression: "'approving takes the verb approve on releasepolicies/' + variables.policy"
    - expression: '!variables.overrides || variables.mayOverride'
      reason: Forbidden
      messageExpression: "'promote --now takes the verb override on releasepolicies/' + variables.policy"
    - expression: '!variables.changesTerms || variables.isOperator'
      reason: Forbidden
      messageExpression: >-
        'the plan and the terms of this release come from ReleasePolicy ' + variables.policy +
        ', which has spec.access. Edit that instead'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-release-access
spec:
  policyName: sandglass-release-access
  validationActions: [Deny]
---
# Whoever could weaken or delete such a policy would need no approval.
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
      expression: oldObject.spec.?access.?requireVerbs.orValue(false) || oldObject.spec.?access.?denyRequester.orValue(false)
  variables:
    - name: hasOverride
      expression: >-
        authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace)
        .name(oldObject.metadata.name).check('override').allowed()
    # Admission writes appliedGeneration at every apply.
    - name: keepsSpec
      expression: >-
        [oldObject, object].all(each, dyn(each).spec.all(field,
          field == 'appliedGeneration' || dyn(object).spec[?field] == dyn(oldObject).spec[?field]))
    # It and the controller of namespaces may delete anything in the cluster, even what does not exist.
    - name: isGarbageCollector
      expression: authorizer.group('sandglass.dev').resource('requests').check('delete').allowed()
  validations:
    - expression: '(object == null ? variables.isGarbageCollector : variables.keepsSpec) || variables.hasOverride'
      reason: Forbidden
      messageExpression: >-
        'this policy has spec.access, so changing or deleting it takes the verb override on releasepolicies/' +
        oldObject.metadata.name
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-policy-access
spec:
  policyName: sandglass-policy-access
  validationActions: [Deny]
---
# Nor would whoever could release its workload alone, or make a release that passes for one of its own.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sandglass-standalone-release-access
spec:
  # Without the CRD of ReleasePolicy, `Fail` would refuse every release.
  failurePolicy: Ignore
  paramKind: { apiVersion: sandglass.dev/v1alpha1, kind: ReleasePolicy }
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
    # Before the write and after it: whether the release names the policy's workload, and whether it names the policy.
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
      expression: >-
        authorizer.group('sandglass.dev').resource('releasepolicies').namespace(request.namespace)
        .name(params.metadata.name).check('override').allowed()
  validations:
    - expression: >-
        [0, 1].all(tie, variables.ties[0][tie] || !variables.ties[1][tie]) || variables.isOperator || variables.hasOverride
      reason: Forbidden
      messageExpression: >-
        'this workload is under a policy with spec.access, so a release of your own takes the verb override on releasepolicies/' +
        params.metadata.name + '. Change the template instead'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sandglass-standalone-release-access
spec:
  policyName: sandglass-standalone-release-access
  paramRef: { selector: {}, parameterNotFoundAction: Allow }
  validationActions: [Deny]
