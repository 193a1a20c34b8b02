import { once } from 'node:events';
import { connect, createServer } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { status } from '@grpc/grpc-js';

/** Stands in for a Temporal service with authorization or, with another `code`, with a part that is down. */
export async function denyingProxy(
  target: string,
  denied: Pick<RegExp, 'test'>,
  code = status.PERMISSION_DENIED,
): Promise<{ address: string; close(): void }> {
  const upstream = connect(`http://${target}`).on('error', () => undefined);
  const server = createServer().on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    if (denied.test(headers[':path'] ?? '')) {
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': code, 'grpc-message': 'denied' };
      stream.resume().respond(refusal, { endStream: true });
      return;
    }
    const call = upstream.request(headers).on('error', () => stream.close());
    let trailers = {};
    call.on('trailers', (received: object) => (trailers = received));
    call.on('response', (answer) => {
      if (stream.closed) return;
      const endStream = 'grpc-status' in answer;
      stream.respond(answer, { endStream, waitForTrailers: !endStream });
      if (endStream) call.resume();
      else call.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
    stream.on('close', () => call.close()).pipe(call);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      upstream.destroy();
      server.close();
    },
  };
}
