import { type Approval, approvals } from '../../api/approval/wire.js';
import { isDeleting } from '../../api/core/meta.js';
import { type RequestKind, UNSEEN } from '../../api/request.js';
import { currentCondition } from '../conditions.js';

/** Its own workflow says whether it counts. Its run then counts it. */
export const approval: RequestKind<Approval> = {
  resource: approvals,
  workflowType: 'approval',
  annotations: [],
  hasWork: (object) => !isDeleting(object) && currentCondition(object) === undefined,
  targetOf: ({ spec }) => `RunbookRun/${spec.run}`,
  // Its run speaks for it.
  standingOf: () => ({ state: 'waiting' }),
  summarise(object) {
    const { decision, step, target, by } = object.spec;
    const { type, reason = 'Pending', message = UNSEEN } = currentCondition(object) ?? {};
    return {
      title: `${decision} ${step}${target ? ` of ${target}` : ''}, as ${by}`,
      phase: reason,
      message,
      outcome: type && (type === 'Ready' ? 'Succeeded' : 'Failed'),
    };
  },
};
