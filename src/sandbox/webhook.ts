import { once } from 'node:events';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { EventName } from '../api/notifications/message.js';
import type { CloudEvent } from '../domain/notifications/formats/webhook.js';
import type { Sandbox } from './sandbox.js';

/** An entry of `--notifications-file`, without its type and its address. */
export interface WebhookReceiver {
  name: string;
  events?: readonly EventName[];
  for?: string;
}

export interface Webhook {
  /** For `--notifications-file`. */
  file: string;
  /** Every call, oldest first, with the `performance.now()` of its arrival. */
  calls: { event: CloudEvent; at: number; wasTaken: boolean }[];
  stop(): void;
}

/** A server on loopback, which all these receivers point to. It answers 503 to what it does not take. */
export async function startWebhook(
  { directory }: Sandbox,
  receivers: WebhookReceiver[],
  takes: (event: CloudEvent) => boolean = () => true,
): Promise<Webhook> {
  const calls: Webhook['calls'] = [];
  const server = createServer((request, response) => {
    (json(request) as Promise<CloudEvent>)
      .then((event) => {
        const wasTaken = takes(event);
        calls.push({ event, at: performance.now(), wasTaken });
        response.writeHead(wasTaken ? 204 : 503).end();
      })
      .catch(() => response.writeHead(400).end());
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');

  const folder = await mkdtemp(join(directory, 'notifications-'));
  const file = join(folder, 'receivers.yaml');
  await writeFile(join(folder, 'url'), `http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  const entries = receivers.map((receiver) => ({ ...receiver, type: 'webhook', urlFile: 'url' }));
  await writeFile(file, JSON.stringify({ receivers: entries }));
  return { file, calls, stop: () => server.close().closeAllConnections() };
}
