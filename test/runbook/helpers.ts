import { deployments } from '../../src/api/core/apps.js';
import { maintenanceWindows } from '../../src/api/maintenance-window/wire.js';
import type { Step } from '../../src/api/runbook/schema.js';
import type { Spec } from '../../src/api/runbook/wire.js';
import { templateOf } from '../batch-release/fixture/template.js';
import type { Fixture } from '../support/fixture.js';

/** A step that passes at once, and whose undo does. */
export function quick(name: string): Step {
  return { name, sleep: '0s', undo: { sleep: '0s' } };
}

/** A step that goes on until the test answers it. */
export function gate(name = 'gate'): Step {
  return { name, approval: {} };
}

/** For `finally`. */
export const TIDY: Step[] = [{ name: 'tidy', sleep: '0s' }];

export function deploymentRef(name: string): { apiVersion: string; kind: string; name: string } {
  return { apiVersion: 'apps/v1', kind: 'Deployment', name };
}

/** A step that fails at once. */
export function doomed(name: string): Step {
  return { ...quick(name), sleep: undefined, promote: { workloadRef: deploymentRef('absent') } };
}

/** Creates a window that is always open. Until then, a step that names it waits. */
export async function openWindow({ kube, namespace }: Fixture, name: string): Promise<void> {
  await kube.create(maintenanceWindows, { metadata: { namespace, name }, spec: {} });
}

/** Deployments that cost nothing, since they are paused and have no ReplicaSet. */
export async function createTargets({ kube, namespace }: Fixture, names: string[]): Promise<void> {
  for (const name of names) {
    const spec = {
      paused: true,
      replicas: 0,
      selector: { matchLabels: { app: name } },
      template: templateOf(name, 'v1'),
    };
    await kube.create(deployments, { metadata: { namespace, name, labels: { app: name } }, spec });
  }
}

/** For `forEach`: these Deployments, or all. */
export function fleetOf(...values: string[]): NonNullable<Spec['forEach']> {
  const matchExpressions = values.length > 0 ? [{ key: 'app', operator: 'In' as const, values }] : [];
  return { apiVersion: 'apps/v1', kind: 'Deployment', selector: { matchExpressions } };
}
