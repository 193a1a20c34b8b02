import type { Approval } from '../../api/approval/wire.js';
import { approval } from '../../domain/approval/lifecycle.js';
import { titleOf } from '../../domain/runbook-run/tasks.js';
import type { KindView } from './view.js';

export const approvalView: KindView<Approval> = {
  kind: approval,
  isPart: true,
  asAction(object) {
    const { decision, step, target, comment, by } = object.spec;
    return {
      action: decision.toLowerCase(),
      what: titleOf({ do: 'step', step, target: target ?? '' }),
      reason: comment,
      requestedBy: by,
      // It counts only if admission has checked the name.
      isVerified: approval.summarise(object).outcome === 'Succeeded',
    };
  },
  details: ({ spec: { comment } }) => ({
    rows: [],
    notes: comment ? [{ label: 'Comment', text: comment }] : [],
  }),
};
