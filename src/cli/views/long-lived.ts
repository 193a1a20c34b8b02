import { SECOND } from '../../api/core/time.js';
import type { ImageNamespace } from '../../api/image-namespace/wire.js';
import type { MetricCheck } from '../../api/metric-check/wire.js';
import { readMemory } from '../../api/static-pods/record.js';
import { DEFAULT_GRACE_SECONDS } from '../../api/static-pods/schema.js';
import type { StaticPodMonitor } from '../../api/static-pods/wire.js';
import { imageNamespace } from '../../domain/image-namespace/lifecycle.js';
import { metricCheck } from '../../domain/metric-check/lifecycle.js';
import { staticPodMonitor } from '../../domain/static-pods/kinds.js';
import { type KindView, nextTimer } from './view.js';

export const monitorView: KindView<StaticPodMonitor> = {
  kind: staticPodMonitor,
  shortNames: ['spm'],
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

export const imageNamespaceView: KindView<ImageNamespace> = {
  kind: imageNamespace,
  shortNames: ['imn'],
  details: ({ metadata, status }) => ({
    rows: [],
    notes:
      status?.phase === 'Failed' ? [{ label: 'Remedy', text: `sandglass retry imn/${metadata.name}` }] : [],
  }),
  verbs: {
    retry(object, kube) {
      if (object.status?.phase !== 'Failed')
        throw new Error('it has not failed, so there is nothing to retry');
      const write = (): Promise<unknown> =>
        kube.setStatus(imageNamespace.resource, object, { phase: 'Pending' });
      return { effect: 'creates its registry namespace again', write };
    },
  },
};

export const checkView: KindView<MetricCheck> = {
  kind: metricCheck,
  shortNames: ['check', 'checks'],
  details: ({ spec }) => ({ rows: [], notes: [{ label: 'Query', text: spec.query.replace(/\s+/g, ' ') }] }),
};
