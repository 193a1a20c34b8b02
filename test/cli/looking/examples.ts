import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { deployments } from '../../../src/api/core/apps.js';
import type { KubeObject } from '../../../src/api/core/meta.js';
import { clusters } from '../../../src/api/ops-request/kubeblocks.js';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { packageFile } from '../../../src/sandbox/sandglass.js';
import { readyPod } from '../../container-recreate/helpers.js';
import { OpsFixture } from '../../ops-request/fixture/fixture.js';
import { type StandIn, standInOn } from '../../ops-request/fixture/stand-in.js';
import type { Fixture } from '../../support/fixture.js';
import type { Scenario as UserScenario } from '../user.js';

export type Scenario = UserScenario<OpsFixture<StandIn>>;

/** A namespace in which the examples run: it has an operator, KubeBlocks, and an agent on the first node. */
export async function openForExamples(
  sandbox: Sandbox,
  namespace: string,
  moreKinds: string[] = [],
): Promise<OpsFixture<StandIn>> {
  const fixture = new OpsFixture(await standInOn(sandbox, [namespace]), namespace);
  fixture.defer(() => fixture.backend.stop());
  await fixture.open();
  const args = [
    '--kinds',
    ['ContainerRecreateRequest,WorkloadRestart,BatchRelease,OpsRequest', ...moreKinds].join(),
  ];
  await Promise.all([fixture.startOperator({ args }), fixture.startAgent(sandbox.simulated[0]!)]);
  return fixture;
}

/** Applies a file of `examples/`, with its names changed. */
export async function applyExample(
  fixture: Fixture,
  file: string,
  changes: Record<string, string> = {},
  namespace = fixture.namespace,
): Promise<KubeObject> {
  let text = await readFile(packageFile(`examples/${file}.yaml`), 'utf8');
  for (const [from, to] of Object.entries(changes)) text = text.replaceAll(from, to);
  return (await fixture.sandbox.apply([parse(text) as object], namespace))[0]!;
}

/** On the one node that has an agent. */
export async function examplePod(fixture: Fixture, name: string): Promise<void> {
  const nodeName = fixture.sandbox.simulated[0]!.name;
  await applyExample(fixture, 'container-recreate/pod', {
    web: name,
    'spec:': `spec:\n  nodeName: ${nodeName}`,
  });
  await readyPod(fixture, name);
}

export async function exampleDeployment(fixture: Fixture, name: string): Promise<void> {
  await applyExample(fixture, 'batch-release/deployment', { shop: name });
  await fixture.until(deployments, name, 'to be ready', ({ status }) => status?.readyReplicas === 4);
}

export async function exampleCluster(fixture: Fixture, name: string): Promise<void> {
  await applyExample(fixture, 'ops-request/cluster', { 'name: db': `name: ${name}`, '1500': '100' });
  await fixture.until(clusters, name, 'to run', ({ status }) => status?.phase === 'Running');
}

/** Restarts container `app` of a pod, in a request of the same name. */
export async function applyRestart(
  fixture: Fixture,
  name: string,
  spec: object = {},
  annotations = {},
  namespace = fixture.namespace,
): Promise<KubeObject> {
  const request = {
    apiVersion: 'apps.kruise.io/v1alpha1',
    kind: 'ContainerRecreateRequest',
    metadata: { name, annotations },
    spec: { podName: name, containers: [{ name: 'app' }], ...spec },
  };
  return (await fixture.sandbox.apply([request], namespace))[0]!;
}

/** A namespace that no operator serves. */
export async function unservedNamespace({ sandbox, namespace }: Fixture, suffix: string): Promise<string> {
  await sandbox.createNamespace(`${namespace}-${suffix}`);
  return `${namespace}-${suffix}`;
}
