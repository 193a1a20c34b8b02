import { spawn as spawnChild } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { createServer, type Server } from 'node:net';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { KUBERNETES_SERVICE_IP } from '../cluster/control-plane.js';
import type { Spawn } from '../process/child.js';
import type { Site } from '../site.js';
import type { RelayRequest } from './relay-process.js';

export const BRIDGE = 'pods';
export const POD_RANGE = '10.244.0.0/16';
export const NODE_IP = '10.244.0.1';

// The bridge owns the whole pod range and there is no default route, so no packet can leave.
// Its hardware address is fixed, or it would change as pods come and go.
const SET_UP = `
ip link set lo up
ip link add ${BRIDGE} address 02:00:0a:f4:00:01 type bridge
ip address add ${NODE_IP}/16 dev ${BRIDGE}
ip address add ${KUBERNETES_SERVICE_IP}/32 dev ${BRIDGE}
ip link set ${BRIDGE} up
echo network is up
exec sleep infinity
`;

export interface Network {
  /** Starts a program inside. It keeps the host's files and process IDs, so signals reach it directly. */
  spawn: Spawn;
  /** Has a port of the network's loopback answer on the host's too. Call it for one port at a time. */
  publish: (port: number) => Promise<void>;
}

/**
 * A network namespace for the whole sandbox. Its API server port and `otherPorts` also answer on the
 * host's loopback, under the same numbers, and its pods reach the API server as the `kubernetes` Service.
 */
export async function startPrivateNetwork(
  { spawn, startup, defer }: Site,
  apiPort: number,
  otherPorts: number[],
): Promise<Network> {
  const holder = startup.watch('unshare', spawn('network', 'unshare', ['--net', 'sh', '-ec', SET_UP]));
  await startup.until('the private network', () => holder.output().includes('network is up'), holder);
  const enter = [`--net=/proc/${holder.pid}/ns/net`, '--'];

  // It needs no guard: it exits when its channel to this process closes.
  const relay = spawnChild('nsenter', [...enter, process.execPath, ...relayArguments()], {
    env: { PATH: process.env.PATH },
    detached: true,
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const exited = once(relay, 'exit');
  defer(() => {
    relay.kill('SIGKILL');
    return exited;
  });
  const forward = async (message: RelayRequest, listener?: Server): Promise<void> => {
    relay.send(message, listener, () => undefined);
    const died = exited.then(() => Promise.reject(new Error('the relay into the private network exited')));
    await Promise.race([once(relay, 'message'), died]);
  };

  const publish = async (port: number): Promise<void> => {
    // A socket stays in the namespace where it was made, whichever process accepts on it.
    const listener = createServer((early) => early.destroy()).listen(port, '127.0.0.1');
    await once(listener, 'listening');
    await forward({ toPort: port }, listener).finally(() => listener.close());
  };

  await forward({ toPort: apiPort, listen: { host: KUBERNETES_SERVICE_IP, port: 443 } });
  for (const port of [apiPort, ...otherPorts]) await publish(port);
  return {
    spawn: (name, command, args, options) => spawn(name, 'nsenter', [...enter, command, ...args], options),
    publish,
  };
}

/** The relay is TypeScript when this file is. */
function relayArguments(): string[] {
  const extension = extname(import.meta.url);
  const script = fileURLToPath(new URL(`relay-process${extension}`, import.meta.url));
  if (extension !== '.ts') return [script];
  return ['--import', createRequire(import.meta.url).resolve('tsx'), script];
}
