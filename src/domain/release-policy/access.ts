import { Control } from '../../api/batch-release/wire.js';
import { ON_BEHALF_OF, REASON } from '../../api/core/audit.js';
import type { KubeObject } from '../../api/core/meta.js';
import type { Spec } from '../../api/release-policy/wire.js';

type Marks = Record<string, string | undefined>;

/** For a policy's release, where admission can read them. An edit of the policy reaches the open one. */
export function accessMarks({ access = {} }: Spec): Marks {
  const rules = Object.entries(access).flatMap(([rule, isOn]) => (isOn ? rule : []));
  return { [Control.access]: rules.length > 0 ? rules.join(',') : undefined };
}

/** For the release of the workload's template: who has changed that, and why. */
export function authorMarks({ metadata: { annotations } }: KubeObject): Marks {
  return {
    [ON_BEHALF_OF]: annotations?.['sandglass.dev/changed-by'],
    [REASON]: annotations?.['kubernetes.io/change-cause'],
  };
}
