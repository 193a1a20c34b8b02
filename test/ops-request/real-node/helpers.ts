import { join } from 'node:path';
import type { ApiResource, KubeObject } from '../../../src/api/core/meta.js';
import { volumeClaims } from '../../../src/api/core/storage.js';
import type { ComponentSpec } from '../../../src/api/ops-request/kubeblocks.js';
import { completion } from '../../../src/sandbox/process/child.js';
import { findProgram, type Sandbox, type SandboxProcess } from '../../../src/sandbox/sandbox.js';
import { installCrds } from '../../support/kubeblocks.js';
import type { OpsFixture } from '../fixture/fixture.js';

export interface Setting {
  fixture: OpsFixture;
  operator: SandboxProcess;
}

export type RealScenario = (title: string, body: (setting: Setting) => Promise<void>) => void;

/** In every Secret. */
export const MARKER = 'marker-7f3a9c-secret';

/** A shell would change it, and so would the kubelet's own expansion of variables. */
export const AWKWARD = `it's "quoted" $(KB_OPS_NAME) $(KB_HOST) $(echo no) \`echo no\` $$ $HOME \\n\nsecond line`;

interface Volume extends KubeObject {
  spec: { hostPath: { path: string }; persistentVolumeReclaimPolicy: string; claimRef?: { uid?: string } };
}

const volumes: ApiResource<Volume> = {
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  plural: 'persistentvolumes',
  namespaced: false,
};

/** The stand-in mounts it at `/data`. */
export function withData(replicas: number): ComponentSpec {
  const spec = {
    storageClassName: 'sandbox',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  };
  return { replicas, volumeClaimTemplates: [{ name: 'data', spec }] };
}

/** A pod's claim, the volume that it names, and the host's path of a file there. */
export async function dataOf(fixture: OpsFixture, pod: string) {
  const claim = await fixture.get(volumeClaims, `data-${pod}`);
  const volume = await fixture.kube.get(volumes, { name: claim.spec.volumeName! });
  return { claim, volume, path: (file: string) => join(volume.spec.hostPath.path, file) };
}

export function secret(name: string, stringData: Record<string, string>): object {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData };
}

/** Resolves to its output. */
export async function kubectl(sandbox: Sandbox, args: string[]): Promise<string> {
  const child = sandbox.spawn('kubectl', await findProgram('kubectl'), args);
  await completion('kubectl', child);
  return child.output();
}

/** Does nothing unless `UPSTREAM_CRDS` is set. */
export async function installUpstreamCrds(sandbox: Sandbox): Promise<void> {
  const folder = process.env.UPSTREAM_CRDS;
  if (folder) await installCrds(sandbox, join(folder, 'kubeblocks-current'));
}
