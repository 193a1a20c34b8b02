import type { BatchRelease } from '../../api/batch-release/wire.js';
import { counted } from '../../api/core/words.js';
import { withApprovals } from '../../domain/batch-release/approval.js';
import { deadlineOf, soakOf } from '../../domain/batch-release/clock.js';
import { isCondition, type Reason } from '../../domain/batch-release/condition.js';
import { readControls } from '../../domain/batch-release/controls.js';
import { batchRelease } from '../../domain/batch-release/lifecycle.js';
import { pendingOf } from '../../domain/batch-release/pending.js';
import { pinOf } from '../../domain/batch-release/pin.js';
import { type Plan, readPlan } from '../../domain/batch-release/plan.js';
import type { State } from '../../domain/batch-release/state.js';
import { readState } from '../../domain/batch-release/status.js';
import { describeWeights, inForceAt, trafficOf } from '../../domain/batch-release/traffic.js';
import { isPodReady, podTrouble } from '../../domain/core/pod.js';
import { readTraffic } from '../../domain/traffic/spec.js';
import { plannedPods } from '../../domain/workloads/arithmetic.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import type { Workload } from '../../domain/workloads/workload.js';
import { releaseVerbs, workloadOf } from './release-verbs.js';
import { type Details, type KindView, nextTimer, type Row } from './view.js';

const FAILING_PODS_SHOWN = 3;

const FAILING: readonly (Reason | undefined)[] = [
  'PodFailing',
  'DeadlineExceeded',
  'CheckFailed',
  'SmokeTestFailing',
  'SmokeTestFailed',
  'RolledBack',
];

const REMEDIES: Partial<Record<Reason, (name: string, isPinned: boolean) => string>> = {
  WaitingForApproval: (name) => `sandglass promote ${name}`,
  WaitingForWindow: (name) => `Wait for it, or run: sandglass override ${name} --reason WHY`,
  Paused: (name) => `sandglass resume ${name}`,
  PodFailing: (name) => `sandglass abort ${name}`,
  DeadlineExceeded: (name) => `sandglass abort ${name}`,
  CheckFailed: (name) => `sandglass abort ${name}`,
  SmokeTestFailing: (name) => `sandglass abort ${name}`,
  SmokeTestFailed: (name) => `sandglass abort ${name}`,
  WaitingForRollback: (name) => `sandglass undo ${name}`,
  Aborted: (name, isPinned) =>
    `${isPinned ? 'Revert the change or apply a fix' : `sandglass undo ${name}, or apply a fix`}. To try it again: sandglass retry ${name}`,
};

export const releaseView: KindView<BatchRelease> = {
  kind: batchRelease,
  verbs: releaseVerbs,
  pending: pendingOf,

  async details(release, kube) {
    const state = readState(release);
    const plan = readPlan(release.spec?.releasePlan);
    if (isCondition(plan)) return { rows: [], notes: [] };
    const workload = await workloadOf(release, kube);
    const asked = readTraffic(release);
    const weights = asked && !isCondition(asked) ? asked.weights : undefined;
    const rows = batchRows(state, withApprovals(plan, release, state.record), workload, weights);
    const { windowOverride } = state.record;
    const notes: Details['notes'] = windowOverride
      ? [{ label: 'Override', text: `A batch began though ${windowOverride}` }]
      : [];
    if (state.phase === 'Completed') return { rows, notes };

    const traffic = trafficOf(state.record);
    if (traffic) notes.push({ label: 'Traffic', text: describeWeights(traffic) });
    const unready =
      state.phase === 'Progressing'
        ? ((await workload?.updatedPods()) ?? []).filter((pod) => !isPodReady(pod))
        : [];
    for (const pod of unready.filter(podTrouble).slice(0, FAILING_PODS_SHOWN))
      notes.push({ label: 'Failing', text: `pod ${pod.metadata.name}: ${podTrouble(pod) ?? ''}` });
    for (const { message } of state.record.checks ?? []) notes.push({ label: 'Check', text: message });

    const { abort, images } = state.record;
    if (abort?.done && images?.from)
      notes.push({ label: 'Runs', text: `${images.from}, and not ${images.to}, which was applied` });

    const reason = state.condition?.reason;
    const claimant = reason === 'WorkloadClaimed' && workload && claimantOf(workload.object);
    const remedy = claimant
      ? `sandglass status release/${claimant.name}`
      : reason && REMEDIES[reason]?.(`release/${release.metadata.name}`, pinOf(release) !== undefined);
    if (remedy) notes.push({ label: 'Remedy', text: remedy });
    return { rows, notes, traffic, timer: timerOf(release, state, plan, kube.now()) };
  },
};

function batchRows(
  { phase, batch, batchState, counts, replicas, condition, record }: State,
  plan: Plan,
  workload?: Workload,
  weights?: number[],
): Row[] {
  const total = replicas >= 0 ? replicas : workload?.replicas;
  const isFailing = record.abort !== undefined || FAILING.includes(condition?.reason);
  return plan.batches.map((amount, index): Row => {
    const size =
      total === undefined
        ? String(amount)
        : `${plannedPods(amount, total, workload?.sparesOne)} of ${counted(total, 'pod')}`;
    const requests = weights ? `, ${weights[index] ?? 0}% of requests` : '';
    const label = `batch ${index + 1}  ${size}${requests}`;
    const gate = plan.partition === index ? 'then waits for approval' : undefined;
    if (record.ending === 'Promoted' || index < batch) return { state: 'done', label };
    if (phase === 'Preparing' || index > batch) return { state: 'pending', label, note: gate };
    if (batchState === 'Ready' && !isFailing)
      return {
        state: condition?.reason === 'Soaking' ? 'active' : 'done',
        label,
        note: condition?.reason === 'Soaking' ? 'soaking' : undefined,
      };
    return {
      state: isFailing ? 'failed' : 'active',
      label,
      note: `${counts.updated} updated, ${counts.updatedReady} ready`,
    };
  });
}

function timerOf(
  release: BatchRelease,
  { record, condition }: State,
  { batches }: Plan,
  now: number,
): Details['timer'] {
  const { clock, abort } = record;
  const routing = { 'the wait for the gateway ends': inForceAt(record, now) };
  const controls = readControls(release, batches.length);
  if (!clock || abort || isCondition(controls)) return nextTimer(routing);
  const deadline = `its deadline ${controls.onFailure === 'Rollback' ? 'rolls it back' : 'stalls it'}`;
  return nextTimer({
    ...routing,
    'the soak ends':
      condition?.reason === 'Soaking' && clock.readySince
        ? clock.readySince + soakOf(clock, controls)
        : undefined,
    [deadline]: clock.missed ? undefined : deadlineOf(clock, controls),
  });
}
