import type { ApiResource } from '../../../src/api/core/meta.js';
import type { Pod } from '../../../src/api/core/objects.js';
import { isPodReady } from '../../../src/domain/core/pod.js';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { eventually } from '../../support/eventually.js';
import { compact, type Observed } from './compact.js';
import type { Recorded, Recording, Upstream } from './recording.js';

/** Inputs that are played alike on a real manager and on its stand-in. */
export interface Script {
  upstream: Upstream;
  /** Listed in this order: owners first, so that what they own is no older than their status. */
  kinds: ApiResource[];
  steps: Step[];
  /** Matches the facts that the operator reads. */
  read: RegExp;
  /** Objects that the stand-in does not make. */
  isLeftOut?: (object: Recorded) => boolean;
}

export interface Step {
  name: string;
  manifests: (sandbox: Sandbox) => object[] | Promise<object[]>;
  /** Throws until the controllers are done. */
  assertSettled: (objects: Observed[]) => void;
}

export async function play(sandbox: Sandbox, namespace: string, script: Script): Promise<Recording['steps']> {
  const played: Recording['steps'] = {};
  for (const { name, manifests, assertSettled } of script.steps) {
    await sandbox.apply(await manifests(sandbox), namespace);
    const settled = async () => {
      const objects = await observe(sandbox, namespace, script.kinds);
      assertSettled(objects);
      return objects.map(compact);
    };
    played[name] = await eventually(`the step "${name}" to settle`, settled);
  }
  return played;
}

/** Throws if one of them is unready or going. */
export function readyPods(objects: Observed[]): Pod[] {
  const pods = objects.filter(({ kind }) => kind === 'Pod') as unknown as Pod[];
  const unready = pods.find((pod) => !isPodReady(pod) || pod.metadata.deletionTimestamp);
  if (unready) throw new Error(`pod ${unready.metadata.name} is unready or going`);
  return pods;
}

async function observe({ kube }: Sandbox, namespace: string, kinds: ApiResource[]): Promise<Observed[]> {
  const objects: Observed[] = [];
  for (const resource of kinds) {
    for (const object of await kube.list(resource, { namespace }))
      objects.push({ ...object, kind: resource.kind });
  }
  return objects;
}
