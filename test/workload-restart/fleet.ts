import { type Pod, pods } from '../../src/api/core/objects.js';
import { HOUR } from '../../src/api/core/time.js';
import type { SimulatedNode } from '../../src/sandbox/sandbox.js';
import { deployment } from '../batch-release/fixture/drivers.js';
import { templateOf } from '../batch-release/fixture/template.js';
import { type Driver, TestWorkload } from '../batch-release/fixture/workload.js';
import { type Fixture, uniqueName } from '../support/fixture.js';

/** The nodes that have an agent. */
export const POOL = 'agents';
export const NODES = 2;

/** A workload whose pods have the containers `app` and `side`. */
export function fleet(
  fixture: Fixture,
  replicas: number,
  { driver = deployment, spec, podSpec }: { driver?: Driver; spec?: object; podSpec?: object } = {},
): Promise<TestWorkload> {
  const name = uniqueName('fleet');
  const containers = ['app', 'side'].map((each) => ({ name: each, image: `${each}:v1` }));
  const template = templateOf(name, 'v1', {
    nodeSelector: fixture.nodes.selector(POOL),
    containers,
    ...podSpec,
  });
  return TestWorkload.create(fixture, driver, { name, replicas, spec: { template, ...spec } });
}

/** In the order in which they are restarted. */
export function podsOf(workload: TestWorkload): Pod[] {
  return workload.pods().sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
}

/** Its containers stay away once they are stopped. */
export function doom(workload: TestWorkload, pod: Pod): Promise<void> {
  return delay(workload, pod, 'restart-after', HOUR);
}

export async function delay(
  { fixture }: TestWorkload,
  { metadata }: Pod,
  what: 'restart-after' | 'stop-after',
  ms: number,
): Promise<void> {
  const annotations = { [`sandbox.sandglass.dev/${what}`]: String(ms) };
  await fixture.patch(pods, metadata.name, { metadata: { annotations } });
}

export function nodeOf({ fixture }: TestWorkload, { spec }: Pod): SimulatedNode {
  return fixture.sandbox.simulated.find(({ name }) => name === spec.nodeName)!;
}
