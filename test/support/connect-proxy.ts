import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';

/** It leads to this machine with no lookup, but is not loopback, which no proxy is used for. */
export const NOT_LOOPBACK = '0.0.0.0';

export interface ConnectProxy {
  address: string;
  /** What each tunnel was asked for. */
  targets: string[];
  close(): void;
}

/** An HTTP proxy whose tunnels all lead to one port of loopback. With `login`, it demands that `user:password`. */
export async function connectProxy(to: string, login?: string): Promise<ConnectProxy> {
  const targets: string[] = [];
  const clients: Duplex[] = [];
  const server = createServer().on('connect', ({ url = '', headers }, client) => {
    clients.push(client.on('error', () => undefined));
    if (login && headers['proxy-authorization'] !== `Basic ${btoa(login)}`) {
      client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
      return;
    }
    targets.push(url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, connect(Number(to.split(':').at(-1)), '127.0.0.1'), client, () => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    targets,
    close() {
      server.close();
      for (const client of clients) client.destroy();
    },
  };
}
