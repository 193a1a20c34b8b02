import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';

/** The paths of a certificate and its key. */
export interface Pair {
  crt: string;
  key: string;
}

/** Without an issuer, it is an authority. */
export function certify(
  directory: string,
  name: string,
  issuer?: Pair,
  names = 'DNS:localhost,DNS:temporal.test',
): Pair {
  const pair = { crt: join(directory, `${name}.crt`), key: join(directory, `${name}.key`) };
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'.split(' ');
  const args = [...request, '-subj', `/CN=${name}`, '-out', pair.crt, '-keyout', pair.key];
  if (issuer) {
    args.push('-CA', issuer.crt, '-CAkey', issuer.key, '-addext', 'basicConstraints=critical,CA:FALSE');
    args.push('-addext', `subjectAltName=${names}`);
  }
  execFileSync('openssl', args, { stdio: 'pipe' });
  return pair;
}

export interface TlsProxy {
  address: string;
  /** The bearer token and the client's common name that a call needs. Both may be changed. */
  accepts: { apiKey?: string; client?: string };
  close(): void;
}

/** Stands in for the front door of a production Temporal. With `clientCa`, it demands a client certificate. */
export async function tlsProxy(
  target: string,
  own: Pair,
  { clientCa, ...accepts }: TlsProxy['accepts'] & { clientCa?: Pair } = {},
): Promise<TlsProxy> {
  const upstream = connect(`http://${target}`).on('error', () => undefined);
  const server = createSecureServer({
    cert: readFileSync(own.crt),
    key: readFileSync(own.key),
    ...(clientCa && { ca: readFileSync(clientCa.crt), requestCert: true }),
  });

  function isAccepted(stream: ServerHttp2Stream, { authorization }: IncomingHttpHeaders) {
    if (accepts.apiKey && authorization !== `Bearer ${accepts.apiKey}`) return false;
    const socket = stream.session?.socket as TLSSocket;
    return !accepts.client || socket.getPeerCertificate().subject.CN === accepts.client;
  }

  server.on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    if (!isAccepted(stream, headers)) {
      const status = { 'grpc-status': '16', 'grpc-message': 'bad credentials' };
      stream.resume().respond({ 'content-type': 'application/grpc', ...status }, { endStream: true });
      return;
    }
    const call = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.close());
    let trailers = {};
    call.on('trailers', (received: object) => (trailers = received));
    call.on('response', (answer) => {
      if (stream.closed || stream.destroyed) return;
      const endStream = 'grpc-status' in answer;
      stream.respond(answer, { endStream, waitForTrailers: !endStream });
      if (endStream) call.resume();
      else call.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
    stream.on('close', () => call.close()).pipe(call);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `localhost:${(server.address() as AddressInfo).port}`,
    accepts,
    close() {
      upstream.destroy();
      server.close();
    },
  };
}
