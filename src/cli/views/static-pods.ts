import { SECOND } from '../../api/core/time.js';
import { readMemory } from '../../api/static-pods/record.js';
import { DEFAULT_GRACE_SECONDS } from '../../api/static-pods/schema.js';
import type { StaticPodMonitor } from '../../api/static-pods/wire.js';
import { staticPodMonitor } from '../../domain/static-pods/kinds.js';
import { type KindView, nextTimer } from './view.js';

export const monitorView: KindView<StaticPodMonitor> = {
  kind: staticPodMonitor,
  details(monitor, kube) {
    const graceMs = (monitor.spec.missingPodGraceSeconds ?? DEFAULT_GRACE_SECONDS) * SECOND;
    const graces = Object.entries(readMemory(monitor).missingSince ?? {})
      .map(([node, since]) => [`the grace for ${node} ends`, since + graceMs] as const)
      .filter(([, at]) => at > kube.now());
    const unready = staticPodMonitor.isDegraded?.(monitor) ? 'failed' : 'pending';
    return {
      rows: (monitor.status?.nodes ?? []).map(({ name, ready, image }) => ({
        state: ready ? 'done' : unready,
        label: name,
        note: image ?? 'no pod',
      })),
      notes: [],
      timer: nextTimer(Object.fromEntries(graces)),
    };
  },
};
