# Rendered from the chart by `npm run manifests`. Do not edit it.
apiVersion: admissionregistration.k8s.io/v1beta1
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
apiVersion: admissionregistration.k8s.io/v1beta1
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
        resources: [workloadrestarts]
        operations: [CREATE]
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: "(has(object.metadata.annotations) ? [] : [JSONPatch{op: 'add', path: '/metadata/annotations',
          value: {}}]) + [JSONPatch{op: 'add', path: '/metadata/annotations/sandglass.dev~1requested-by',
          value: request.userInfo.username}]"
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-hold-new-templates
spec:
  policyName: sandglass-hold-new-templates
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata:
  name: sandglass-requested-by
spec:
  policyName: sandglass-requested-by
