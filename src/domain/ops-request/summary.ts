import { Annotation, type OpsRequest, type Phase } from '../../api/ops-request/wire.js';
import { type Outcome, type Summary, UNSEEN } from '../../api/request.js';
import { dialectOf } from './dialect.js';
import { outcomeMessage, WAITING } from './status.js';

export const OUTCOMES: Partial<Record<Phase, Outcome>> = {
  Succeed: 'Succeeded',
  Failed: 'Failed',
  Aborted: 'Aborted',
  Cancelled: 'Cancelled',
};

export function summariseOperation(request: OpsRequest): Summary {
  const { phase = 'Pending', progress = '' } = request.status ?? {};
  const [done = NaN, total = NaN] = progress.split('/').map(Number);
  const outcome = OUTCOMES[phase];
  const undone = undoneBy(request);
  return {
    title: `${request.spec?.type ?? ''}${undone ? `, to undo ${undone.name}` : ''}`,
    phase,
    progress: total > 0 ? { done, total } : undefined,
    message: outcome ? outcomeMessage(request) : waitOf(request),
    outcome,
  };
}

/** The request that this one is the undo of. */
export function undoneBy({ metadata }: OpsRequest): { name: string; uid?: string } | undefined {
  const [name, uid] = metadata.annotations?.[Annotation.undoes]?.split('/') ?? [];
  return name ? { name, uid } : undefined;
}

function waitOf(request: OpsRequest): string {
  const { phase = 'Pending', conditions = [], components = {} } = request.status ?? {};
  const stated = conditions.find(({ type }) => type === dialectOf(request).waiting.type)?.message;
  if (phase === 'Pending' || stated?.startsWith(WAITING)) return stated ?? UNSEEN;
  const all = Object.values(components);
  const details = all.flatMap(({ progressDetails = [] }) => progressDetails);
  const next =
    details.find(({ status }) => status === 'Processing') ??
    details.find(({ status }) => status === 'Pending');
  const unmet = all.find(({ preCheck }) => preCheck?.pass === false)?.preCheck;
  return (unmet ?? next ?? all.find(({ message }) => message))?.message ?? 'Waiting for KubeBlocks';
}
