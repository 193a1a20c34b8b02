import { readRecord } from '../../api/container-recreate/record.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
  Label,
} from '../../api/container-recreate/wire.js';
import { pods } from '../../api/core/objects.js';
import {
  containerRecreate,
  deadlineOf,
  drainedAt,
  expiresAt,
  isFinished,
  isUnderWay,
} from '../../domain/container-recreate/lifecycle.js';
import { troubleInWords } from '../../domain/core/pod-cause.js';
import { type Details, type KindView, nextTimer, type Row } from './view.js';

const STATES = { Pending: 'pending', Recreating: 'active', Succeeded: 'done', Failed: 'failed' } as const;

export const recreateView: KindView<ContainerRecreateRequest> = {
  kind: containerRecreate,

  async details(request, kube) {
    const { spec, status, metadata } = request;
    const rows = (spec?.containers ?? []).map(({ name }): Row => {
      const state = status?.containerRecreateStates?.find((each) => each.name === name);
      return { state: STATES[state?.phase ?? 'Pending'], label: `container ${name}`, note: state?.message };
    });
    if (isFinished(request))
      return { rows, notes: [], timer: nextTimer({ 'its TTL deletes it': expiresAt(request) }) };

    const { namespace, labels = {} } = metadata;
    const notes: Details['notes'] = [];
    const pod = await kube.find(pods, { namespace, name: spec?.podName ?? '' });
    const trouble = pod && troubleInWords(pod);
    if (trouble) notes.push({ label: 'Failing', text: `pod ${pod.metadata.name}: ${trouble}` });

    const podUid = labels[Label.podUid];
    const others =
      podUid && status?.phase === 'Pending'
        ? await kube.list(containerRecreateRequests, { namespace, labels: { [Label.podUid]: podUid } })
        : [];
    const ahead = others.find((other) => isUnderWay(other) && other.status?.phase === 'Recreating');
    if (ahead) {
      const name = `crr/${ahead.metadata.name}`;
      notes.push({ label: 'Behind', text: `${name}: ${containerRecreate.summarise(ahead).message ?? ''}` });
      notes.push({ label: 'Remedy', text: `Wait for it, or run: sandglass cancel ${name}` });
    }

    const plan = readRecord(request)?.plan;
    const drainEnds = plan && drainedAt(request, plan);
    const timers = {
      'the drain ends': drainEnds && drainEnds > kube.now() ? drainEnds : undefined,
      'its deadline': plan && deadlineOf(request, plan),
    };
    return { rows, notes, timer: nextTimer(timers) };
  },

  verbs: {
    cancel(request, kube) {
      if (isFinished(request)) throw new Error('it has already ended');
      return {
        effect: 'is deleted. A container that was stopped still comes back',
        write: () => kube.delete(containerRecreateRequests, request.metadata),
      };
    },
  },
};
