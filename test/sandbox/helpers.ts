import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { Client, credentials } from '@grpc/grpc-js';
import { type RuntimeCalls, runtimeService } from '../../src/agent/cri-protocol.js';
import { type ContainerStatus, type Pod, pods } from '../../src/api/core/objects.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';

export const IMAGE = 'busybox:1.36';

export function podManifest(name: string, spec: object = {}, behaviour: Record<string, string> = {}): object {
  const containers = [
    { name: 'app', image: IMAGE },
    { name: 'side', image: IMAGE },
  ];
  const annotations = Object.fromEntries(
    Object.entries(behaviour).map(([key, value]) => [`sandbox.sandglass.dev/${key}`, value]),
  );
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, annotations }, spec: { containers, ...spec } };
}

export function podWhen(sandbox: Sandbox, name: string, holds: (pod: Pod) => unknown): Promise<Pod> {
  return waitFor(`pod ${name} to satisfy ${holds.toString()}`, async () => {
    const pod = await sandbox.kube.get(pods, { namespace: 'default', name });
    return Boolean(holds(pod)) && pod;
  });
}

export function isReady({ status }: Pod): boolean {
  return status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
}

export function statusOf({ status }: Pod, container: string): ContainerStatus | undefined {
  const all = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return all.find(({ name }) => name === container);
}

export function criId(pod: Pod, container: string): string {
  return statusOf(pod, container)!.containerID!.replace('containerd://', '');
}

export async function callCri<M extends keyof RuntimeCalls>(
  endpoint: string,
  method: M,
  request: RuntimeCalls[M]['request'],
): Promise<RuntimeCalls[M]['response']> {
  const client = new Client(endpoint, credentials.createInsecure());
  const { path, requestSerialize, responseDeserialize } = runtimeService[method];
  return new Promise<RuntimeCalls[M]['response']>((resolve, reject) => {
    client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (error, response) =>
      error ? reject(error) : resolve(response as RuntimeCalls[M]['response']),
    );
  }).finally(() => client.close());
}

/** The command lines of the living processes that mention `text`. */
export function processesMentioning(text: string): string[] {
  const listing = execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' });
  return listing.split('\n').filter((line) => line.includes(text));
}

/** Runs `owner.ts` in a process group of its own, as a shell would, and returns the line that it prints. */
export async function startOwner(what: string): Promise<{ owner: ChildProcess; line: string }> {
  const script = fileURLToPath(new URL('owner.ts', import.meta.url));
  const owner = spawn(process.execPath, ['--import', 'tsx', script, what], {
    detached: true,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  for await (const line of createInterface(owner.stdout)) return { owner, line };
  throw new Error(`the owner of a ${what} exited early`);
}
