import type { KubeObject } from '../../api/core/meta.js';
import { secondsAfter } from '../../api/core/time.js';

/** Each tool's labels or annotations, and its field managers, for where it is set to leave none of those. */
const DELIVERY_TOOLS = {
  'Argo CD': [
    'argocd.argoproj.io/tracking-id',
    'argocd.argoproj.io/instance',
    'argocd-controller',
    'argocd-application-controller',
  ],
  Flux: ['kustomize.toolkit.fluxcd.io/name', 'helm.toolkit.fluxcd.io/name'],
  Helm: ['meta.helm.sh/release-name'],
};

/** A hook is made once for each sync or release, and is not missed when it is gone. */
const HOOKS = ['argocd.argoproj.io/hook', 'helm.sh/hook'];

/** A negative one means never. */
export function isTtl(seconds: number | undefined): boolean {
  return seconds !== undefined && seconds >= 0;
}

/** When a TTL deletes a request that has ended. */
export function expiryOf(
  request: KubeObject,
  endedAt: string | undefined,
  ttlSeconds: number | undefined,
): number | undefined {
  const time = isTtl(ttlSeconds) ? secondsAfter(endedAt, ttlSeconds) : undefined;
  return time === undefined || whyKept(request) ? undefined : time;
}

/** Why no TTL may delete this request, if none may. */
export function whyKept({ metadata }: KubeObject): string | undefined {
  const { labels, annotations, managedFields = [] } = metadata;
  const marks = [
    ...Object.keys({ ...labels, ...annotations }),
    ...managedFields.map(({ manager }) => manager),
  ];
  if (HOOKS.some((hook) => marks.includes(hook))) return undefined;
  const [tool] =
    Object.entries(DELIVERY_TOOLS).find(([, own]) => own.some((mark) => marks.includes(mark))) ?? [];
  return tool && `Its TTL is ignored: ${tool} manages it and would create it again, so that it ran again`;
}
