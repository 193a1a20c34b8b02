import { setTimeout as delay } from 'node:timers/promises';
import { deployments, statefulSets } from '../src/api/core/apps.js';
import type { ApiResource } from '../src/api/core/meta.js';
import { pods } from '../src/api/core/objects.js';
import { releasePolicies } from '../src/api/release-policy/wire.js';
import { currentCondition } from '../src/domain/conditions.js';
import type { Sandbox } from '../src/sandbox/sandbox.js';
import { startOperator } from '../src/sandbox/sandglass.js';
import { type Figure, inSandbox, median, Observer, secondsFor } from './measure.js';

const SAMPLES = 9;
const namespace = 'default';

/** From the apply of a new template until the first batch has created a pod. */
export function releasePolicyBenchmark(): AsyncIterable<Figure> {
  return inSandbox({}, async function* (sandbox, signal) {
    await startOperator(sandbox);
    for (const resource of [deployments, statefulSets]) yield await firstBatch(sandbox, resource, signal);
  });
}

async function firstBatch(sandbox: Sandbox, resource: ApiResource, signal: AbortSignal): Promise<Figure> {
  const { apiVersion, kind } = resource;
  const name = kind.toLowerCase();
  const labels = { app: name };
  const apply = (version: number): Promise<unknown> => {
    const template = {
      metadata: { labels },
      spec: { containers: [{ name: 'app', image: `${name}:${version}` }] },
    };
    const manifest = {
      metadata: { namespace, name },
      spec: { replicas: 3, selector: { matchLabels: labels }, template },
    };
    return sandbox.kube.apply(resource, manifest, 'flux');
  };
  const policies = new Observer(sandbox, releasePolicies, signal);
  const byImage = new Observer(sandbox, pods, signal, ({ spec }) => spec.containers[0]?.image ?? '');
  await apply(0);
  const spec = { workloadRef: { apiVersion, kind, name }, batches: [1, '100%'] };
  await sandbox.kube.create(releasePolicies, { metadata: { namespace, name }, spec });

  const seconds: number[] = [];
  // The first only warms up.
  for (let version = 1; version <= SAMPLES + 1; version++) {
    await policies.until(
      name,
      (policy) =>
        currentCondition(policy)?.type === 'Ready' && (policy.status?.releaseCount ?? 0) === version - 1,
    );
    // Commits are far apart, and the watcher spaces out signals that are not.
    await delay(2000);
    seconds.push(
      await secondsFor(() => apply(version).then(() => byImage.until(`${name}:${version}`, () => true))),
    );
  }
  const samples = seconds.slice(1);
  return {
    name: `From the apply to a ${kind}'s first new pod (median of ${SAMPLES})`,
    value: median(samples),
    spread: [Math.min(...samples), Math.max(...samples)],
    unit: 's',
    atMost: 1,
  };
}
