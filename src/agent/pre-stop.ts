import http from 'node:http';
import https from 'node:https';
import { setTimeout as delay } from 'node:timers/promises';
import type { Container, LifecycleHandler, Pod } from '../api/core/objects.js';
import { LONGEST_TIMER_MS } from '../kube/backoff.js';
import type { Runtime } from './runtime.js';

export interface HookOptions {
  /** The hook comes from the Pod, never from the request: anyone who can create a request can write its copy. */
  pod: Pod;
  container: Container;
  instanceId: string;
  runtime: Runtime;
  graceSeconds: number;
  /** Hosts that an `httpGet` hook may name, besides the addresses in the Pod's status. */
  hookHosts: string[];
  signal: AbortSignal;
}

/** Runs the container's preStop hook for at most the grace period. Rejects if it fails or overruns. */
export async function runPreStop(hook: LifecycleHandler, options: HookOptions): Promise<void> {
  const { graceSeconds, signal } = options;
  const limit = new AbortController();
  const end = (): void => limit.abort();
  const timer = setTimeout(end, Math.min(graceSeconds * 1000, LONGEST_TIMER_MS));
  signal.addEventListener('abort', end);
  try {
    signal.throwIfAborted();
    await runHandler(hook, { ...options, signal: limit.signal });
  } catch (cause) {
    throw limit.signal.aborted ? new Error(`it did not finish within ${graceSeconds}s`, { cause }) : cause;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', end);
  }
}

async function runHandler({ exec, httpGet, sleep }: LifecycleHandler, options: HookOptions): Promise<void> {
  const { runtime, instanceId, graceSeconds, signal } = options;
  if (exec) {
    const exitCode = await runtime.exec(instanceId, exec.command ?? [], graceSeconds, signal);
    if (exitCode !== 0) throw new Error(`its command exited with ${exitCode}`);
  } else if (httpGet) {
    await sendRequest(httpGet, options);
  } else if (sleep) {
    // A sleep as long as the grace period is valid, and is over just as the limit is reached.
    await delay(Math.min(sleep.seconds * 1000, LONGEST_TIMER_MS), undefined, { signal }).catch(
      (error: unknown) => {
        if (sleep.seconds > graceSeconds) throw error;
      },
    );
  } else {
    throw new Error('only exec, httpGet and sleep hooks can be run');
  }
}

/** Any answer counts as delivered, and no redirect is followed. */
function sendRequest(action: NonNullable<LifecycleHandler['httpGet']>, options: HookOptions): Promise<void> {
  const headers: Record<string, string | string[]> = {};
  for (const { name, value } of action.httpHeaders ?? []) {
    const earlier = headers[name.toLowerCase()];
    headers[name.toLowerCase()] = earlier === undefined ? value : [earlier, value].flat();
  }
  const { pathname, search } = new URL(`http://pod/${(action.path ?? '').replace(/^\//, '')}`);
  const request: https.RequestOptions = {
    host: hostOf(action.host, options),
    port: portOf(action.port, options.container),
    path: pathname + search,
    headers: { 'user-agent': 'sandglass-agent', accept: '*/*', ...headers },
    agent: false,
    // As for the kubelet: a Pod has no certificate for its IP.
    rejectUnauthorized: false,
    // Simple servers end their headers with a bare LF. The connection is used once, and the answer discarded.
    insecureHTTPParser: true,
    signal: options.signal,
  };
  return new Promise((resolve, reject) => {
    (action.scheme === 'HTTPS' ? https : http)
      .get(request, (response) => response.on('close', resolve).on('error', reject).resume())
      .on('error', reject);
  });
}

/** The agent is on the node's network, and must not be made to call whatever a Pod's author likes. */
function hostOf(host: string | undefined, { pod: { status }, hookHosts }: HookOptions): string {
  if (!host) {
    if (!status?.podIP) throw new Error('the Pod has no IP');
    return status.podIP;
  }
  const own = [...(status?.podIPs ?? []), ...(status?.hostIPs ?? [])].map(({ ip }) => ip);
  if ([status?.podIP, status?.hostIP, ...own, ...hookHosts].includes(host)) return host;
  throw new Error(
    `httpGet.host ${host} is not an address of the Pod, and is not among the agent's --hook-hosts`,
  );
}

function portOf(port: number | string, { name, ports }: Container): number {
  const number = ports?.find((each) => each.name === port)?.containerPort ?? Number(port);
  if (!Number.isInteger(number)) throw new Error(`container ${name} has no port named ${port}`);
  return number;
}
