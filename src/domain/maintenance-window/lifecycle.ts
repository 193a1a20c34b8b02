import { isDeleting } from '../../api/core/meta.js';
import { timestamp } from '../../api/core/time.js';
import { type MaintenanceWindow, maintenanceWindows } from '../../api/maintenance-window/wire.js';
import { type RequestKind, type StepResult, UNSEEN } from '../../api/request.js';
import { currentCondition, writeCondition } from '../conditions.js';
import type { Decision, StepContext } from '../decision.js';
import { standingAt } from './window.js';

export interface WindowResult extends StepResult {
  stage: 'Showing' | 'Gone';
  until?: number;
}

export type Context = StepContext<MaintenanceWindow, MaintenanceWindow, undefined>;

/** Its own workflow only shows whether it is open. Whatever it gates works that out from its spec. */
export const maintenanceWindow: RequestKind<MaintenanceWindow> = {
  resource: maintenanceWindows,
  workflowType: 'maintenanceWindow',
  annotations: [],
  isLongLived: true,
  hasWork: (window) => !isDeleting(window),
  targetOf: ({ metadata }) => `MaintenanceWindow/${metadata.name}`,
  summarise(window) {
    const { reason = 'Pending', message = UNSEEN } = currentCondition(window) ?? {};
    const times = window.spec.open?.map(({ cron, duration }) => `${cron} for ${duration}`) ?? [];
    return {
      title: `Open ${times.length > 0 ? `at ${times.join(', ')}` : 'outside its freezes'}`,
      phase: reason,
      message,
    };
  },
};

/** A closed window is as healthy as an open one. */
export function show({ object, now }: Context): Decision<Context, WindowResult> {
  const { reason, message: predicate, until } = standingAt(object.spec, now);
  const message = `It ${predicate}`;
  const status = {
    ...writeCondition(
      object,
      { type: reason === 'InvalidWindow' ? 'Stalled' : 'Ready', reason, message },
      now,
    ),
    nextChange: until === undefined ? undefined : timestamp(until),
  };
  return { state: { ...object, status }, result: { stage: 'Showing', phase: reason, message, until } };
}
