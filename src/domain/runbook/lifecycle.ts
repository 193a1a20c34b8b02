import { isDeleting } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import { type RequestKind, type StepResult, UNSEEN } from '../../api/request.js';
import { type Runbook, runbooks } from '../../api/runbook/wire.js';
import { currentCondition } from '../conditions.js';

export interface RunbookResult extends StepResult {
  stage: 'Serving' | 'Gone';
  until?: number;
}

/** Its own workflow checks it, keeps its schedule and prunes its runs. Each run has a workflow of its own. */
export const runbook: RequestKind<Runbook> = {
  resource: runbooks,
  workflowType: 'runbook',
  annotations: [],
  isLongLived: true,
  hasWork: (object) => !isDeleting(object),
  targetOf: ({ metadata }) => `Runbook/${metadata.name}`,
  summarise(object) {
    const { reason = 'Pending', message = UNSEEN } = currentCondition(object) ?? {};
    return { title: `Steps ${someOf(object.spec.steps.map(({ name }) => name))}`, phase: reason, message };
  },
};
