# Logs steering that does not come from `sandglass`, and puts back what a write would erase of who did what.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingAdmissionPolicy
metadata:
  name: sandglass-action-log
spec:
  # An abort with no line is better than none. A false line is refused by the validating policy.
  failurePolicy: Ignore
  reinvocationPolicy: Never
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
  matchConditions:
    - name: may-concern-the-log
      expression: oldObject != null || object.metadata.?annotations[?'sandglass.dev/actions'].hasValue()
    # A Rollout writes its release again until the annotations are just its own.
    - name: is-not-of-a-rollout
      expression: "!object.metadata.?ownerReferences.orValue([]).exists(owner, owner.kind == 'Rollout')"
    # An administrator may `admit` too, like anything else.
    - name: is-not-the-operator
      expression: >-
        !authorizer.group('sandglass.dev').resource('requests').check('admit').allowed() ||
        authorizer.group('sandglass.dev').resource('requests').check('anything').allowed()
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

    # What the write does.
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
      expression: >-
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
    # CEL has no clock, but the API server has just dated this write in managedFields, unless it only removes.
    - name: times
      expression: >-
        object.metadata.?managedFields.orValue([]).filter(entry, has(entry.time) && (
          'abort' in variables.switchedOn || 'paused' in variables.switchedOn || size(variables.set) > 0 ||
          !oldObject.metadata.?managedFields.orValue([]).exists(old, old.?time == entry.?time)
        )).map(entry, string(entry.time))
    # An override of a window has its reason in its own annotation, which the next one replaces.
    - name: said
      expression: >-
        'override-window' in variables.set ?
        string(variables.now['sandglass.dev/override-window']).replace('\t', ' ').replace('\n', ' ') : ''
    - name: observedLine
      expression: >-
        size(variables.verbs) == 0 ? '' : [
          string(variables.verbs[0]), variables.user, size(variables.times) > 0 ? string(variables.times.max()) : '',
          variables.verbs.filter(verb, verb != variables.verbs[0]).map(verb, 'also ' + verb).join(', '),
          size(variables.said) > 300 ? variables.said.substring(0, 300) : variables.said
        ].join('\t')

    # What the write says of itself. No approval passes under another verb.
    - name: stated
      expression: string(variables.now[?'sandglass.dev/actions'].orValue('')).split('\n').filter(line, line != '')
    - name: last
      expression: "size(variables.stated) > 0 ? variables.stated[size(variables.stated) - 1] : ''"
    - name: fields
      expression: (variables.last + '\t\t\t\t').split('\t')
    - name: statedLine
      expression: >-
        variables.last == '' || variables.last in variables.lines || size(variables.last) > 1000 ||
        ('override' in variables.verbs && variables.fields[0] != 'override') ||
        ('promote' in variables.verbs && !(variables.fields[0] in ['promote', 'override'])) ? '' :
        variables.fields[1] == '' ?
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
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-action-log
spec:
  policyName: sandglass-action-log
