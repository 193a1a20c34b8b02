import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { TLSSocket } from 'node:tls';
import { stringify } from 'yaml';
import { certify, type Pair } from '../production/tls-proxy.js';
import { type ConnectProxy, connectProxy, NOT_LOOPBACK } from '../support/connect-proxy.js';

/** What the server learnt of its caller. */
export interface Caller {
  authorization?: string;
  certificate?: string;
  impersonates?: Record<string, string[]>;
}

/** A user's files, a TLS server that answers with the `Caller`, and a proxy that leads to it. */
export class Desk {
  readonly directory = mkdtempSync(join(tmpdir(), 'sandglass-test-'));
  readonly ca = certify(this.directory, 'ca');
  readonly alice = certify(this.directory, 'alice', this.ca);
  /** The server's own. It does not name `localhost`, which Node checks for when it has lost the host. */
  readonly own = certify(this.directory, 'api', this.ca, `IP:127.0.0.1,IP:${NOT_LOOPBACK},DNS:api.test`);
  port = 0;
  proxy!: ConnectProxy;
  #server?: Server;

  async open(): Promise<this> {
    const tls = { ...this.pem(this.own), ca: readFileSync(this.ca.crt) };
    this.#server = createServer(
      { ...tls, requestCert: true, rejectUnauthorized: false },
      (request, response) => {
        const impersonates = Object.entries(request.headersDistinct)
          .filter(([name]) => name.startsWith('impersonate-'))
          .map(([name, values = []]) => [
            name,
            values.map((value) => Buffer.from(value, 'latin1').toString()),
          ]);
        const caller = {
          authorization: request.headers.authorization,
          certificate:
            request.socket instanceof TLSSocket && request.socket.getPeerX509Certificate()?.subject,
          impersonates: impersonates.length > 0 ? (Object.fromEntries(impersonates) as object) : undefined,
        };
        response.writeHead(caller.authorization === 'Bearer revoked' ? 401 : 200).end(JSON.stringify(caller));
      },
    );
    await once(this.#server.listen(0, '127.0.0.1'), 'listening');
    this.port = (this.#server.address() as AddressInfo).port;
    this.proxy = await connectProxy(`127.0.0.1:${this.port}`, 'me:p@ss');
    return this;
  }

  close(): void {
    this.proxy.close();
    this.#server?.close().closeAllConnections();
    rmSync(this.directory, { recursive: true });
  }

  get proxyUrl(): string {
    return `http://me:p%40ss@${this.proxy.address}`;
  }

  pem({ crt, key }: Pair): { cert: string; key: string } {
    return { cert: readFileSync(crt, 'utf8'), key: readFileSync(key, 'utf8') };
  }

  write(name: string, content: string | Buffer): string {
    const path = join(this.directory, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode: 0o700 });
    return path;
  }

  config(user: object = { token: 't' }, cluster: object = {}): string {
    const server = `https://127.0.0.1:${this.port}`;
    return stringify({
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': 'x',
      clusters: [{ name: 'c', cluster: { server, 'certificate-authority': 'ca.crt', ...cluster } }],
      users: [{ name: 'u', user }],
      contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    });
  }

  /** A user whose plugin is this shell script. In it, `token T [EXPIRY]` prints a credential. */
  plugin(script: string, exec: object = {}): { exec: object } {
    const apiVersion = 'client.authentication.k8s.io/v1';
    const functions = String.raw`
      status() { printf '{"apiVersion":"${apiVersion}","kind":"ExecCredential","status":%s}' "$1"; }
      token() { status "{\"token\":\"$1\"$([ -z "$2" ] || echo ",\"expirationTimestamp\":\"$2\"")}"; }`;
    const command = this.write('bin/login', `#!/bin/sh${functions}\n${script}\n`);
    return { exec: { apiVersion, command, interactiveMode: 'IfAvailable', ...exec } };
  }
}
