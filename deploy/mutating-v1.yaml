# Rendered from the chart by `npm run manifests`. Do not edit it.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-action-log
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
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
  matchConditions:
    - name: may-concern-the-log
      expression: oldObject != null || object.metadata.?annotations[?'sandglass.dev/actions'].hasValue()
    - name: is-not-of-a-rollout
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Rollout')"
    - name: is-not-the-operator
      expression: "!authorizer.group('sandglass.dev').resource('requests').check('admit').allowed() ||
        authorizer.group('sandglass.dev').resource('requests').check('anything').allowed()"
  variables:
    - name: was
      expression: 'oldObject == null ? {} : oldObject.metadata.?annotations.orValue({})'
    - name: now
      expression: object.metadata.?annotations.orValue({})
    - name: before
      expression: string(variables.was[?'sandglass.dev/actions'].orValue(''))
    - name: lines
      expression: variables.before.split('\n').filter(line, line != '' && size(line) <= 1000)
    - name: excess
      expression: 'size(variables.lines) > 49 ? size(variables.lines) - 49 : 0'
    - name: kept
      expression: variables.lines.map(line, line + '\n').join('').split('\n', variables.excess + 1)[variables.excess]
    - name: username
      expression: request.userInfo.username.replace('\t', ' ').replace('\n', ' ')
    - name: user
      expression: 'size(variables.username) > 400 ? variables.username.substring(0, 400) : variables.username'
    - name: set
      expression: >-
        ['promote-now', 'override-window', 'approved', 'undo', 'retry', 'skip'].filter(key,
          !(variables.now[?('sandglass.dev/' + key)].orValue('') in ['', variables.was[?('sandglass.dev/' + key)].orValue('')]))
    - name: switches
      expression: >-
        [oldObject, object].map(each, ['abort', 'paused', 'cancel'].filter(key,
          dyn(each).?spec[?key].orValue(false) == true ||
          string(dyn(each).metadata.?annotations[?('sandglass.dev/' + key)].orValue('')).trim().lowerAscii() in
            ['true', 'yes', 'on', '1']))
    - name: switchedOn
      expression: variables.switches[1].filter(key, !(key in variables.switches[0]))
    - name: partitions
      expression: '[oldObject, object].map(each, int(dyn(each).?spec.?releasePlan.?batchPartition.orValue(2147483647)))'
    - name: verbs
      expression: |-
        oldObject == null ? [] : [
          'promote-now' in variables.set || 'override-window' in variables.set ? 'override' : '',
          'approved' in variables.set || variables.partitions[1] > variables.partitions[0] ? 'promote' : '',
          'undo' in variables.set ? 'undo' : '',
          'abort' in variables.switchedOn ? 'abort' : '',
          'cancel' in variables.switchedOn ? 'cancel' : '',
          'retry' in variables.set ? 'retry' : '',
          'skip' in variables.set ? 'skip' : '',
          'paused' in variables.switchedOn ? 'pause' : '',
          'paused' in variables.switches[0] && !('paused' in variables.switches[1]) ? 'resume' : ''
        ].filter(verb, verb != '')
    - name: times
      expression: |-
        object.metadata.?managedFields.orValue([]).filter(entry, has(entry.time) && (
          'abort' in variables.switchedOn || 'paused' in variables.switchedOn || size(variables.set) > 0 ||
          !oldObject.metadata.?managedFields.orValue([]).exists(old, old.?time == entry.?time)
        )).map(entry, string(entry.time))
    - name: said
      expression: "'override-window' in variables.set ?
        string(variables.now['sandglass.dev/override-window']).replace('\\t', ' ').replace('\\n', ' ') : ''"
    - name: observedLine
      expression: >-
        size(variables.verbs) == 0 ? '' : [
          string(variables.verbs[0]), variables.user, size(variables.times) > 0 ? string(variables.times.max()) : '',
          variables.verbs.filter(verb, verb != variables.verbs[0]).map(verb, 'also ' + verb).join(', '),
          size(variables.said) > 300 ? variables.said.substring(0, 300) : variables.said
        ].join('\t')
    - name: stated
      expression: string(variables.now[?'sandglass.dev/actions'].orValue('')).split('\n').filter(line, line != '')
    - name: last
      expression: "size(variables.stated) > 0 ? variables.stated[size(variables.stated) - 1] : ''"
    - name: fields
      expression: (variables.last + '\t\t\t\t').split('\t')
    - name: statedLine
      expression: >-
        variables.last == '' || variables.last in variables.lines || size(variables.last) > 1000 ||
        ('override' in variables.verbs && variables.fields[0] != 'override') || ('promote' in variables.verbs
        && !(variables.fields[0] in ['promote', 'override'])) ? '' : variables.fields[1] == '' ?
          [variables.fields[0], variables.user, variables.fields[2], variables.fields[3], variables.fields[4]].join('\t') :
        variables.fields[1] == variables.user ||
        authorizer.group('sandglass.dev').resource('requests').check('admit').allowed() ? variables.last : ''
    - name: line
      expression: "variables.statedLine != '' ? variables.statedLine : variables.observedLine"
    - name: log
      expression: "variables.line != '' ? variables.kept + variables.line + '\\n' : variables.before"
    - name: dropped
      expression: >-
        ['requested-by', 'on-behalf-of'].filter(key,
          ('sandglass.dev/' + key) in variables.was && variables.now[?('sandglass.dev/' + key)].orValue('') == '')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (!has(object.metadata.annotations) && (variables.log != '' || size(variables.dropped) > 0) ?
            [JSONPatch{op: 'add', path: '/metadata/annotations', value: {}}] : []) +
          variables.dropped.map(key, JSONPatch{
            op: 'add', path: '/metadata/annotations/sandglass.dev~1' + key, value: variables.was['sandglass.dev/' + key]}) +
          (variables.log == variables.now[?'sandglass.dev/actions'].orValue('') ? [] :
            variables.log == '' ? [JSONPatch{op: 'remove', path: '/metadata/annotations/sandglass.dev~1actions'}] :
            [JSONPatch{op: 'add', path: '/metadata/annotations/sandglass.dev~1actions', value: variables.log}])
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-applied-generation
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [releasepolicies]
        operations: [UPDATE]
  matchConditions:
    - name: is-applied
      expression: dyn(request.options).?fieldManager.orValue('').matches('^(kubectl|argocd-controller)$|helm') ||
        object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('').endsWith('\n')
  variables:
    - name: lastApplied
      expression: object.metadata.?annotations[?'kubectl.kubernetes.io/last-applied-configuration'].orValue('')
    - name: counts
      expression: dyn(request.options).?fieldManager.orValue('').matches('^(kubectl(-client-side-apply)?|argocd-controller)$|helm')
        && !request.dryRun && !oldObject.?status.?conditions.orValue([]).exists(each, each.reason ==
        'InvalidPolicy')
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: "variables.counts ? [JSONPatch{op: 'add', path: '/spec/appliedGeneration', value:
          oldObject.metadata.generation + 1}] : []"
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.lastApplied.endsWith('\n') ? [JSONPatch{op: 'replace', path:
          '/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration',
            value: variables.lastApplied.trim()}] : []
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-changed-by
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    objectSelector:
      matchExpressions:
        - key: sandglass.dev/release-policy
          operator: Exists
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
    - name: isNew
      expression: |-
        oldObject != null && object.spec.template != oldObject.spec.template && (
          !authorizer.group('sandglass.dev').resource('requests').check('admit').allowed() ||
          authorizer.group('sandglass.dev').resource('requests').check('anything').allowed())
    - name: before
      expression: "[oldObject, object].all(each, each != null &&
        dyn(each).metadata.?labels[?'sandglass.dev/release-policy'].hasValue()) ?
        string(variables.was[?'sandglass.dev/changed-by'].orValue('')) : ''"
    - name: stated
      expression: string(variables.now[?'kubernetes.io/change-cause'].orValue(''))
    - name: cause
      expression: "variables.stated == variables.was[?'kubernetes.io/change-cause'].orValue('') ? '' :
        size(variables.stated) > 300 ? variables.stated.substring(0, 300) : variables.stated"
    - name: stamp
      expression: >-
        variables.isNew ?
          request.userInfo.username.replace('\t', ' ') + '\t' + string(oldObject.metadata.resourceVersion) + '\t' + variables.cause :
        variables.before.endsWith('\t') ? variables.before + variables.cause : variables.before
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: "variables.stamp == variables.now[?'sandglass.dev/changed-by'].orValue('') ? [] : variables.stamp
          == '' ? [JSONPatch{op: 'remove', path: '/metadata/annotations/sandglass.dev~1changed-by'}] :
          (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations', value:
          {}}]) + [JSONPatch{op: 'add', path: '/metadata/annotations/sandglass.dev~1changed-by', value:
          variables.stamp}]"
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-hold-new-templates
spec:
  failurePolicy: Fail
  reinvocationPolicy: IfNeeded
  matchConstraints:
    objectSelector:
      matchExpressions:
        - key: sandglass.dev/release-policy
          operator: Exists
    resourceRules:
      - apiGroups: [apps, apps.kruise.io]
        apiVersions: ['*']
        resources: [deployments, statefulsets, daemonsets, clonesets]
        operations: [UPDATE]
  variables:
    - name: isNew
      expression: object.spec.template != oldObject.spec.template
    - name: isForeign
      expression: dyn(request.options).?fieldManager.orValue('') != 'sandglass'
    - name: holder
      expression: "request.kind.kind == 'DaemonSet' && request.kind.group == 'apps' ? 'type' : request.kind.kind ==
        'Deployment' ? 'paused' : request.kind.kind == 'CloneSet' ? 'partition' :
        object.spec.?updateStrategy.?type.orValue('') == 'OnDelete' ? 'nothing' : 'rollingUpdate'"
    - name: oldPartition
      expression: "variables.holder == 'partition' ? oldObject.spec.?updateStrategy.?partition.orValue(0) :
        oldObject.spec.?updateStrategy.?rollingUpdate.?partition.orValue(0)"
    - name: wasHeld
      expression: "variables.holder == 'paused' ? oldObject.spec.?paused.orValue(false) == true : variables.holder
        == 'type' ? oldObject.spec.updateStrategy.type == 'OnDelete' : string(variables.oldPartition) != '0'"
    - name: holds
      expression: "variables.isNew || (variables.isForeign && variables.wasHeld) ? variables.holder : 'nothing'"
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: "variables.holds in ['partition', 'rollingUpdate'] && !has(object.spec.updateStrategy) ?
          [JSONPatch{op: 'add', path: '/spec/updateStrategy', value: {}}] : []"
    - patchType: JSONPatch
      jsonPatch:
        expression: "variables.holds == 'rollingUpdate' && !object.spec.?updateStrategy.?rollingUpdate.hasValue() ?
          [JSONPatch{op: 'add', path: '/spec/updateStrategy/rollingUpdate', value: {}}] : []"
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.holds == 'paused' ? [JSONPatch{op: 'add', path: '/spec/paused', value: true}] :
          variables.holds == 'type' ? [JSONPatch{op: 'add', path: '/spec/updateStrategy/type', value:
          'OnDelete'}] : variables.holds == 'partition' ? [JSONPatch{op: 'add', path:
          '/spec/updateStrategy/partition',
            value: variables.isNew ? dyn('100%') : variables.oldPartition}] :
          variables.holds == 'rollingUpdate' ? [JSONPatch{op: 'add', path:
          '/spec/updateStrategy/rollingUpdate/partition',
            value: variables.isNew ? dyn(32767) : variables.oldPartition}] : []
---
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
    - name: ownRules
      expression: oldObject.spec.rules.filter(rule, rule.?backendRefs.orValue([]).map(ref, ref.name) !=
        [variables.canary])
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
        size(object.spec.?rules.orValue([])) == size(variables.ownRules) && variables.ownRules.all(i, own,
        [object.spec.rules[i]].all(rule,
          [own, rule].all(each, each.all(field, field == 'backendRefs' || own[?field] == rule[?field])) &&
          size(rule.?backendRefs.orValue([])) == size(variables.ownBackends[i]) &&
          variables.ownBackends[i].all(j, backend, [rule.backendRefs[j]].all(ref,
            ref.name == backend.name && ref.?weight.orValue(1) * 100 == backend.weight &&
            [backend.ref, ref].all(each, each.all(field, field in ['name', 'weight'] || backend.ref[?field] == ref[?field]))))))
    - name: marks
      expression: "['service', 'main-service', 'canary-service', 'canary-weight'].map(name, 'sandglass.dev/' + name)
        + ['batchrelease.rollouts.kruise.io/control-info']"
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          !variables.isUnchanged ? [] : [JSONPatch{op: 'replace', path: '/spec/rules', value:
          oldObject.spec.rules}] + (has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path:
          '/metadata/annotations', value: {}}]) + variables.marks.map(key, key in variables.was,
            JSONPatch{op: 'add', path: '/metadata/annotations/' + jsonpatch.escapeKey(key), value: variables.was[key]})
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-requested-by
spec:
  failurePolicy: Ignore
  reinvocationPolicy: Never
  matchConstraints:
    resourceRules:
      - apiGroups: [apps.kruise.io, rollouts.kruise.io, operations.kubeblocks.io, apps.kubeblocks.io]
        apiVersions: ['*']
        resources: [containerrecreaterequests, batchreleases, opsrequests]
        operations: [CREATE]
      - apiGroups: [sandglass.dev]
        apiVersions: ['*']
        resources: [workloadrestarts, runbookruns]
        operations: [CREATE]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: "(has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations',
          value: {}}]) + [JSONPatch{op: 'add', path: '/metadata/annotations/sandglass.dev~1requested-by',
          value: request.userInfo.username}]"
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-action-log
spec:
  policyName: sandglass-action-log
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-applied-generation
spec:
  policyName: sandglass-applied-generation
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-changed-by
spec:
  policyName: sandglass-changed-by
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-hold-new-templates
spec:
  policyName: sandglass-hold-new-templates
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-keep-routes
spec:
  policyName: sandglass-keep-routes
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-requested-by
spec:
  policyName: sandglass-requested-by
