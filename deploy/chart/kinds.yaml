# Generated from src/kinds by `npm run manifests`. Do not edit it.
roles:
  - view
  - edit
  - admin
  - approver
  - overrider
  - runner
policies:
  - { file: requested-by, type: validating, value: requestedBy }
  - { file: requested-by-stamp, type: mutating, value: requestedBy }
  - { file: action-log, type: validating, value: requestedBy }
  - { file: action-log-stamp, type: mutating, value: requestedBy }
kinds:
  - {
      key: ContainerRecreateRequest,
      name: ContainerRecreateRequest,
      selectedBy: ContainerRecreateRequest,
      namespaced: true,
      policies: [{ file: kruise-daemon-guard, type: validating, value: kruiseDaemonGuard }],
    }
  - {
      key: WorkloadRestart,
      name: WorkloadRestart,
      selectedBy: WorkloadRestart,
      needs: ContainerRecreateRequest,
      namespaced: true,
      policies: [],
    }
  - {
      key: BatchRelease,
      name: BatchRelease,
      selectedBy: BatchRelease,
      namespaced: true,
      policies:
        [
          { file: no-resume-with-recreate, type: validating, value: noResumeWithRecreate },
          { file: release-access, type: validating, value: requestedBy },
          { file: traffic-needs-rights, type: validating, value: trafficNeedsRights },
          { file: keep-routes, type: mutating, value: keepRoutes, needsTraffic: true },
          { file: window-override, type: validating, value: runbookRights },
          { file: changed-by-stamp, type: mutating, value: requestedBy },
        ],
    }
  - {
      key: ReleasePolicy,
      name: ReleasePolicy,
      selectedBy: ReleasePolicy,
      needs: BatchRelease,
      namespaced: true,
      policies:
        [
          { file: hold-new-templates, type: mutating, value: holdNewTemplates },
          { file: applied-generation, type: mutating, value: holdNewTemplates },
        ],
    }
  - { key: MetricCheck, name: MetricCheck, selectedBy: MetricCheck, namespaced: true, policies: [] }
  - {
      key: OpsRequest,
      name: OpsRequest,
      selectedBy: --kubeblocks current,
      namespaced: true,
      policies: [{ file: tasks-need-pod-rights, type: validating, value: tasksNeedPodRights }],
    }
  - {
      key: OpsDefinition,
      name: OpsRequest,
      selectedBy: --kubeblocks current,
      namespaced: false,
      policies: [],
    }
  - {
      key: OpsRequest.legacy,
      name: OpsRequest,
      selectedBy: --kubeblocks legacy,
      namespaced: true,
      policies: [{ file: tasks-need-pod-rights, type: validating, value: tasksNeedPodRights }],
    }
  - {
      key: StaticPodMonitor,
      name: StaticPodMonitor,
      selectedBy: StaticPodMonitor,
      namespaced: false,
      policies: [],
    }
  - {
      key: KubeAPIServer,
      name: KubeAPIServer,
      selectedBy: --openshift KubeAPIServer,
      namespaced: false,
      policies: [],
    }
  - {
      key: KubeControllerManager,
      name: KubeControllerManager,
      selectedBy: --openshift KubeControllerManager,
      namespaced: false,
      policies: [],
    }
  - {
      key: KubeScheduler,
      name: KubeScheduler,
      selectedBy: --openshift KubeScheduler,
      namespaced: false,
      policies: [],
    }
  - { key: Etcd, name: Etcd, selectedBy: --openshift Etcd, namespaced: false, policies: [] }
  - { key: ImageNamespace, name: ImageNamespace, selectedBy: ImageNamespace, namespaced: true, policies: [] }
  - { key: Runbook, name: Runbook, selectedBy: Runbook, needs: RunbookRun, namespaced: true, policies: [] }
  - {
      key: RunbookRun,
      name: RunbookRun,
      selectedBy: RunbookRun,
      needs: Approval,
      namespaced: true,
      policies:
        [
          { file: runbook-rights, type: validating, value: runbookRights },
          { file: run-rights, type: validating, value: runbookRights },
          { file: window-override, type: validating, value: runbookRights },
        ],
    }
  - {
      key: Approval,
      name: Approval,
      selectedBy: Approval,
      namespaced: true,
      policies: [{ file: approval-rights, type: validating, value: runbookRights }],
    }
  - {
      key: MaintenanceWindow,
      name: MaintenanceWindow,
      selectedBy: MaintenanceWindow,
      namespaced: true,
      policies: [],
    }
