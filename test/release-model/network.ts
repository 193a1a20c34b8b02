import type { KubeObject } from '../../src/api/core/meta.js';
import { type Pod, type Service, services } from '../../src/api/core/objects.js';
import { selects } from '../stand-ins/traffic/endpoints.js';
import { startFront } from '../stand-ins/traffic/front.js';
import { httpRoutes, type Route, type Rule } from '../stand-ins/traffic/wire.js';
import type { Fixture } from '../support/fixture.js';
import { versionOf as orderOf, type Watch } from '../support/watch.js';
import { NAME } from './manifest.js';
import { isLive, isReady } from './reading.js';

/** Where requests could go after one write. */
export class Moment {
  /** The gateway may follow any of these: the last that it has confirmed, and all since. */
  routes: Route[] = [];
  readonly services = new Map<string, Service>();
  /** Those that are live and ready, by UID. */
  readonly serving = new Map<string, Pod>();
  /** The pod that this write has taken out of service by deleting it. */
  removed?: Pod;
  /** The write, in words. */
  cause = '';

  podsBehind(name: string): Pod[] {
    return [...this.serving.values()].filter((pod) => this.leadsTo(name, pod));
  }

  leadsTo(name: string, pod: Pod): boolean {
    const service = this.services.get(name);
    return service !== undefined && selects(service, pod);
  }
}

interface Write {
  order: number;
  cause: string;
  apply: () => void;
}

/** The user's route and Service, and what has become of them. */
export class Network {
  readonly #now = new Moment();
  #replayed = 0;

  private constructor(
    readonly first: { service: Service; route: Route },
    readonly routes: Watch<Route>,
    readonly services: Watch<Service>,
    readonly pods: Watch<Pod>,
  ) {}

  static async open(fixture: Fixture): Promise<Network> {
    const first = await startFront(fixture, NAME);
    return new Network(first, await fixture.watch(httpRoutes), await fixture.watch(services), fixture.pods);
  }

  /** The moments since the last call. One watch may lag behind another, so call it only when all are current. */
  *replay(): Generator<Moment> {
    const now = this.#now;
    const writes = [
      ...writesOf(this.routes, (route) => {
        now.routes = [...now.routes, route].filter(
          ({ metadata }) => metadata.generation! >= confirmed(route),
        );
      }),
      ...writesOf(this.services, (service, isGone) => {
        if (isGone) now.services.delete(service.metadata.name);
        else now.services.set(service.metadata.name, service);
      }),
      ...writesOf(this.pods, (pod, isGone) => {
        const lives = !isGone && isLive(pod);
        if (now.serving.delete(pod.metadata.uid) && !lives) now.removed = pod;
        if (lives && isReady(pod)) now.serving.set(pod.metadata.uid, pod);
      }),
    ];
    for (const { order, cause, apply } of writes.sort((a, b) => a.order - b.order)) {
      if (order <= this.#replayed) continue;
      this.#replayed = order;
      Object.assign(now, { cause, removed: undefined });
      apply();
      yield now;
    }
  }
}

/** The generation that the gateway's status is about. */
export function confirmed({ status }: Route): number {
  return status?.parents[0]?.conditions[0]?.observedGeneration ?? 0;
}

/** The backends that get requests, each with its percentage. */
export function sharesOf({ backendRefs }: Rule): { name: string; share: number }[] {
  const sum = backendRefs.reduce((total, { weight = 1 }) => total + weight, 0);
  return backendRefs
    .map(({ name, weight = 1 }) => ({ name, share: (100 * weight) / sum }))
    .filter(({ share }) => share > 0);
}

export function isForHeader({ matches }: Rule): boolean {
  return matches?.some(({ headers }) => headers?.length) ?? false;
}

export function summaryOf(route: Route): string {
  const rules = route.spec.rules.map(({ backendRefs }) =>
    backendRefs.map(({ name, weight = 1 }) => `${name}=${weight}`).join(' '),
  );
  return `${rules.join(' | ')}${confirmed(route) === route.metadata.generation ? ', confirmed' : ''}`;
}

function writesOf<T extends KubeObject>(
  watch: Watch<T>,
  apply: (object: T, isGone: boolean) => void,
): Write[] {
  return watch.versions().flatMap((object) => {
    const { latest, goneIn } = watch.of(object.metadata.uid);
    const write = (order: number, isGone: boolean) => ({
      order,
      cause: `${object.kind ?? ''} ${object.metadata.name} ${isGone ? 'went' : 'changed'} at version ${order}`,
      apply: () => apply(object, isGone),
    });
    return [write(orderOf(object), false), ...(object === latest && goneIn ? [write(goneIn, true)] : [])];
  });
}
