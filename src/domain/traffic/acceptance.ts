import type { GatewayRoute, Reference } from '../../api/gateway.js';
import { quoted } from '../core/pod-cause.js';

export interface Objection {
  /** As a predicate of the route. */
  message: string;
  /** The gateway has answered, so waiting alone will not help. */
  isRefusal: boolean;
}

/** `undefined` once every parent has accepted the route as it is now, and has found its backends. */
export function objectionTo({ metadata, spec, status }: GatewayRoute): Objection | undefined {
  const keyOf = ({
    kind = 'Gateway',
    namespace = metadata.namespace,
    name,
    sectionName,
    port,
  }: Reference): string => [kind, namespace, name, sectionName, port].join('/');
  if (!spec.parentRefs?.length) return { message: 'has no parentRefs', isRefusal: true };

  for (const parent of spec.parentRefs) {
    const title = `${parent.kind ?? 'Gateway'} ${parent.name}`;
    // A controller that once served the parent may have left its entry behind.
    const current = (status?.parents ?? [])
      .filter(({ parentRef }) => keyOf(parentRef) === keyOf(parent))
      .flatMap(({ conditions = [] }) => conditions)
      .filter(({ observedGeneration = 0 }) => observedGeneration >= (metadata.generation ?? 0));
    for (const type of ['Accepted', 'ResolvedRefs']) {
      const condition = current.find((each) => each.type === type);
      if (!condition) return { message: `is not yet accepted by ${title}`, isRefusal: false };
      if (condition.status === 'True') continue;
      const why = quoted([condition.reason, condition.message].filter(Boolean).join(': '));
      return { message: `has ${type}=${condition.status} from ${title} (${why})`, isRefusal: true };
    }
  }
  return undefined;
}
