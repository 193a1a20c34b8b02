import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer, type IncomingHttpHeaders, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { stringify } from 'yaml';
import type { ReceiverType } from '../../src/api/notifications/delivery.js';
import type { EventName } from '../../src/api/notifications/message.js';
import { NOTIFICATION_RIGHTS } from '../../src/kinds/access.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { SYSTEM_NAMESPACE } from '../../src/sandbox/sandglass.js';

/** The part of every URL that must show nowhere. */
export const SECRET_PATH = 'hooks/T0PS3CRET';

export interface ReceivedCall {
  at: number;
  headers: IncomingHttpHeaders;
  body: unknown;
}

/** Takes any JSON, on loopback. */
export class TestReceiver {
  /** Only those that it accepted. */
  readonly calls: ReceivedCall[] = [];
  /** Those that it refused, or left unanswered. */
  readonly missed: ReceivedCall[] = [];
  status = 202;
  headers: Record<string, string> = {};
  hangs = false;
  readonly #server: Server = createServer((request, response) => {
    json(request).then(
      (body) => {
        const isAccepted = !this.hangs && this.status < 300;
        (isAccepted ? this.calls : this.missed).push({ at: Date.now(), headers: request.headers, body });
        if (!this.hangs) response.writeHead(this.status, this.headers).end();
      },
      // Its sender was killed.
      () => response.destroy(),
    );
  });

  static async start(): Promise<TestReceiver> {
    const receiver = new TestReceiver();
    await once(receiver.#server.listen(0, '127.0.0.1'), 'listening');
    return receiver;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/${SECRET_PATH}`;
  }

  async stop(): Promise<void> {
    const closed = once(this.#server.close(), 'close');
    this.#server.closeAllConnections();
    await closed;
  }
}

/** As in the file, but with what its files hold. The URL is required, so that no test calls PagerDuty. */
export interface ReceiverEntry {
  name: string;
  type: ReceiverType;
  url: string;
  secret?: string;
  namespaces?: string[];
  subscribe?: 'all' | 'annotated';
  events?: readonly EventName[];
  for?: string;
}

/** Resolves to the path for `--notifications-file`. */
export async function writeReceivers(directory: string, entries: ReceiverEntry[]): Promise<string> {
  const write = async (name: string, text: string): Promise<string> => {
    await writeFile(join(directory, name), text);
    return join(directory, name);
  };
  const receivers = entries.map(async ({ url, secret, ...rest }) => ({
    ...rest,
    urlFile: await write(`${rest.name}.url`, url),
    secretFile: secret && (await write(`${rest.name}.secret`, secret)),
  }));
  return write('receivers.yaml', stringify({ receivers: await Promise.all(receivers) }));
}

/** The plain manifests have no receivers, and so lack these rights. */
export async function grantAsTheChartDoes(sandbox: Sandbox) {
  const [apiGroup, name] = ['rbac.authorization.k8s.io', 'sandglass-notifications'];
  const common = { apiVersion: `${apiGroup}/v1`, metadata: { name } };
  await sandbox.apply([
    { ...common, kind: 'ClusterRole', rules: NOTIFICATION_RIGHTS },
    {
      ...common,
      kind: 'ClusterRoleBinding',
      roleRef: { apiGroup, kind: 'ClusterRole', name },
      subjects: [{ kind: 'ServiceAccount', namespace: SYSTEM_NAMESPACE, name: 'sandglass-operator' }],
    },
  ]);
}
