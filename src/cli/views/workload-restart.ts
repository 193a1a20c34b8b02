import { containerRecreateRequests, Label } from '../../api/container-recreate/wire.js';
import { edit } from '../../api/core/change.js';
import { byAge } from '../../api/core/meta.js';
import { RESTART_LABEL, type WorkloadRestart, workloadRestarts } from '../../api/workload-restart/wire.js';
import { currentCondition } from '../../domain/conditions.js';
import { containerRecreate, isFinished } from '../../domain/container-recreate/lifecycle.js';
import {
  deadlineOf,
  expiresAt,
  isUnderWay,
  workloadRestart,
} from '../../domain/workload-restart/lifecycle.js';
import { labelsOf, podDeadlineOf } from '../../domain/workload-restart/requests.js';
import { type Details, type KindView, nextTimer, type Row, type Steering } from './view.js';

const PODS_SHOWN = 10;

export const restartView: KindView<WorkloadRestart> = {
  kind: workloadRestart,
  yields: true,
  childLabel: RESTART_LABEL,

  async details(restart, kube) {
    const { metadata, status } = restart;
    const notes: Details['notes'] = (status?.checks ?? []).map(({ message }) => ({
      label: 'Check',
      text: message,
    }));
    if (!isUnderWay(restart)) {
      const rows: Row[] = status?.failedPod ? [{ state: 'failed', label: `pod ${status.failedPod}` }] : [];
      return { rows, notes, timer: nextTimer({ 'its TTL deletes it': expiresAt(restart) }) };
    }
    if (currentCondition(restart)?.reason === 'Paused')
      notes.push({ label: 'Remedy', text: `sandglass resume restart/${metadata.name}` });

    const labels = { ...labelsOf(restart), [Label.active]: 'true' };
    const active = await kube.list(containerRecreateRequests, { namespace: metadata.namespace, labels });
    const open = active
      .filter((request) => !isFinished(request))
      .sort(byAge)
      .slice(0, PODS_SHOWN);
    const rows = open.map((request): Row => ({
      state: 'active',
      label: `pod ${request.spec?.podName ?? ''}`,
      note: containerRecreate.summarise(request).message,
    }));
    const timers = {
      "a pod's deadline": open[0] && podDeadlineOf(restart, open[0]),
      'its deadline': deadlineOf(restart),
    };
    return { rows, notes, timer: nextTimer(timers) };
  },

  verbs: {
    pause: (restart) => setPaused(restart, true, 'is paused, and starts no further pod'),
    resume: (restart) => setPaused(restart, false, 'is resumed'),
    cancel(restart, kube) {
      if (!isUnderWay(restart)) throw new Error('it has already ended');
      return {
        effect: 'is deleted. A container that was stopped still comes back',
        write: () => kube.delete(workloadRestarts, restart.metadata),
      };
    },
  },
};

function setPaused(restart: WorkloadRestart, paused: boolean, effect: string): Steering {
  if (!isUnderWay(restart)) throw new Error('it has already ended');
  if (Boolean(restart.spec.paused) === paused)
    return { effect: `was ${paused ? 'already' : 'not'} paused, so nothing has changed` };
  return { effect, changes: edit(workloadRestarts, restart, (copy) => (copy.spec.paused = paused)) };
}
