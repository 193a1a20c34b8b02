import { approvals } from '../api/approval/wire.js';
import { RUN_LABEL, runbookRuns } from '../api/runbook-run/wire.js';
import { RUNBOOK_GUARDS, runbooks } from '../api/runbook/wire.js';
import { allow, READ, WRITE } from './access.js';
import { defineKind } from './descriptor.js';
import { WINDOW_POLICY } from './maintenance-window.js';

const OURS = 'sandglass.dev';

const GUARD = { type: 'validating', value: 'runbookRights', isRequired: true } as const;

const runbook = defineKind({
  resource: runbooks,
  shortNames: ['runbook', 'runbooks'],
  needs: runbookRuns.kind,
  hasHealth: true,
  rights: [
    allow('get list watch patch', 'runbooks', OURS),
    allow('patch', 'runbooks/status', OURS),
    allow('create', 'runbookruns', OURS),
  ],
  userRights: {
    edit: [allow('run', 'runbooks', OURS)],
    admin: [allow('approve', 'runbooks', OURS)],
    approver: [allow(`${READ} approve`, 'runbooks', OURS)],
    overrider: [allow(`${READ} approve`, 'runbooks', OURS)],
    runner: [allow(`${READ} run`, 'runbooks', OURS)],
  },
  workflow: 'runbook',
  crds: async () => [(await import('../api/runbook/crd.js')).runbookCrd],
  operator: async () => ({
    routes: (await import('../watchers/runbook.js')).runbookRoutes,
    steps: (await import('../activities/runbook/index.js')).runbookSteps,
  }),
  view: async () => (await import('../cli/views/runbook.js')).runbookView,
  doctor: async () => (await import('../cli/doctor/runbook.js')).runbookChecks,
  unstick: async () => (await import('../cli/unstick/runbook-run.js')).runRescue,
});

const run = defineKind({
  resource: runbookRuns,
  shortNames: ['run', 'runs'],
  needs: approvals.kind,
  finalizers: [RUN_LABEL],
  hasAuthor: true,
  hasHealth: true,
  rights: [
    allow('get list watch patch delete', 'runbookruns', OURS),
    allow('patch', 'runbookruns/status', OURS),
    allow('update', 'runbookruns/finalizers', OURS),
    allow('get', 'runbooks', OURS),
    allow('get list watch', 'maintenancewindows metricchecks', OURS),
    // What its steps make, and stop.
    allow('get list watch create patch delete', 'opsrequests', 'operations.kubeblocks.io apps.kubeblocks.io'),
    allow('get list watch create patch', 'workloadrestarts', OURS),
    allow('get list watch create patch delete', 'batchreleases', 'rollouts.kruise.io'),
    allow('get list watch create patch', 'jobs', 'batch'),
    allow('get', 'cronjobs', 'batch'),
    // What they work on.
    allow('get list', 'clusters', 'apps.kubeblocks.io'),
    allow('get list watch patch', 'deployments statefulsets daemonsets', 'apps'),
    allow('get list watch patch', 'clonesets statefulsets daemonsets', 'apps.kruise.io'),
    allow('list', 'controllerrevisions', 'apps'),
    allow('list', 'pods'),
    // The undo of a release resumes a workload that is still held.
    allow('list patch delete', 'replicasets', 'apps'),
    allow('list patch', 'horizontalpodautoscalers', 'autoscaling'),
  ],
  userRights: {
    approver: [allow(READ, 'runbookruns', OURS)],
    overrider: [allow(`${READ} patch`, 'runbookruns', OURS)],
    runner: [allow(`${READ} create patch`, 'runbookruns', OURS)],
  },
  policies: [
    { ...GUARD, name: RUNBOOK_GUARDS.runbook, file: 'runbook-rights', loss: 'runs are refused' },
    { ...GUARD, name: RUNBOOK_GUARDS.run, file: 'run-rights', loss: 'runs are refused' },
    WINDOW_POLICY,
  ],
  workflow: 'runbook-run',
  crds: async () => [(await import('../api/runbook-run/crd.js')).runbookRunCrd],
  operator: async () => ({
    routes: (await import('../watchers/runbook-run.js')).runbookRunRoutes,
    steps: (await import('../activities/runbook-run/index.js')).runbookRunSteps,
  }),
  view: async () => (await import('../cli/views/runbook-run.js')).runView,
  unstick: async () => (await import('../cli/unstick/runbook-run.js')).runRescue,
  demo: async () => (await import('../cli/demo/runbook.js')).runbookExamples,
});

const approval = defineKind({
  resource: approvals,
  shortNames: ['approval', 'approvals'],
  hasHealth: true,
  rights: [
    // Admission may ask for the right to delete what gets an owner.
    allow('get list watch patch delete', 'approvals', OURS),
    allow('patch', 'approvals/status', OURS),
    allow('get', 'runbookruns', OURS),
  ],
  // Or whoever may not approve could delete a rejection before it is counted.
  editVerbs: '',
  userRights: {
    admin: [allow(WRITE, 'approvals', OURS)],
    approver: [allow(`${READ} create`, 'approvals', OURS)],
    overrider: [allow(`${READ} create`, 'approvals', OURS)],
    runner: [allow(READ, 'approvals', OURS)],
  },
  policies: [
    {
      ...GUARD,
      name: RUNBOOK_GUARDS.approval,
      file: 'approval-rights',
      loss: 'runs with an approval are refused',
    },
  ],
  workflow: 'approval',
  crds: async () => [(await import('../api/approval/crd.js')).approvalCrd],
  operator: async () => ({
    routes: (await import('../watchers/approval.js')).approvalRoutes,
    steps: (await import('../activities/approval/index.js')).approvalSteps,
  }),
  view: async () => (await import('../cli/views/approval.js')).approvalView,
});

export default [runbook, run, approval];
