import { execFile } from 'node:child_process';
import { setTimeout as delay } from 'node:timers/promises';
import { promisify } from 'node:util';
import { type Deployment, deployments } from '../src/api/core/apps.js';
import { releasePolicies } from '../src/api/release-policy/wire.js';
import { currentCondition } from '../src/domain/conditions.js';
import { findProgram, type Sandbox } from '../src/sandbox/sandbox.js';
import { PROGRAM, startOperator } from '../src/sandbox/sandglass.js';
import { installHold } from '../test/release-policy/fixture.js';
import { type Figure, inSandbox, median, Observer, secondsFor } from './measure.js';

const run = promisify(execFile);
const [namespace, REPLICAS, ROUNDS] = ['default', 10, 3];
/** How long a pod takes to get ready: the least that shows our own delay, and that of a quick application. */
const START_SECONDS = [0, 5];

/** Both commands, from their start until every pod is back and ready. */
export function undoBenchmark(): AsyncIterable<Figure> {
  return inSandbox({}, async function* (sandbox, signal) {
    await installHold(sandbox, namespace);
    await startOperator(sandbox);
    for (const seconds of START_SECONDS) {
      const [plain, ours]: [number[], number[]] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        plain.push(await undoOnce(sandbox, signal, `plain-${seconds}-${round}`, seconds, false));
        ours.push(await undoOnce(sandbox, signal, `ours-${seconds}-${round}`, seconds, true));
      }
      const pods = `${REPLICAS} pods that start in ${seconds} s`;
      const spread = (all: number[]): [number, number] => [Math.min(...all), Math.max(...all)];
      yield { name: `kubectl rollout undo, ${pods}`, value: median(plain), unit: 's', spread: spread(plain) };
      yield { name: '  sandglass undo', value: median(ours), unit: 's', spread: spread(ours) };
      yield { name: '  as a ratio', value: median(ours) / median(plain), unit: 'times', atMost: 1.2 };
    }
  });
}

async function undoOnce(
  sandbox: Sandbox,
  signal: AbortSignal,
  name: string,
  seconds: number,
  isOurs: boolean,
): Promise<number> {
  const { kube, kubeconfig } = sandbox;
  const [workloads, policies] = [
    new Observer(sandbox, deployments, signal),
    new Observer(sandbox, releasePolicies, signal),
  ];
  const rests = (releases: number): Promise<unknown> =>
    policies.until(
      name,
      (policy) =>
        currentCondition(policy)?.type === 'Ready' && (policy.status?.releaseCount ?? 0) === releases,
    );
  const ship = async (version: string): Promise<void> => {
    const labels = { app: name };
    const annotations = { 'sandbox.sandglass.dev/ready-after': String(seconds * 1000) };
    const template = {
      metadata: { labels, annotations },
      spec: { containers: [{ name: 'app', image: `app:${version}` }] },
    };
    const spec = { replicas: REPLICAS, selector: { matchLabels: labels }, template };
    const { generation = 0 } = (
      await kube.apply(deployments, { metadata: { namespace, name }, spec }, 'flux')
    ).metadata;
    await workloads.until(
      name,
      (now) => (now.status?.observedGeneration ?? 0) >= generation && isRolledOut(now),
    );
  };

  await ship('v1');
  if (isOurs) {
    const spec = { workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name }, batches: ['100%'] };
    await kube.create(releasePolicies, { metadata: { namespace, name }, spec });
    await rests(0);
  }
  await ship('v2');
  if (isOurs) await rests(1);
  // An incident comes long after its release.
  await delay(3000);

  const [kubectl, env] = [await findProgram('kubectl'), { KUBECONFIG: kubeconfig, HOME: sandbox.directory }];
  return secondsFor(async () => {
    if (isOurs) return run(process.execPath, [PROGRAM, 'undo', `deployment/${name}`], { env });
    await run(kubectl, ['rollout', 'undo', `deployment/${name}`], { env });
    return run(kubectl, ['rollout', 'status', `deployment/${name}`], { env });
  });
}

function isRolledOut({ status }: Deployment): boolean {
  return [status?.replicas, status?.updatedReplicas, status?.availableReplicas].every(
    (count) => count === REPLICAS,
  );
}
