import { connect, createServer, type Server, type Socket } from 'node:net';

// Runs inside the private network, and passes connections on to its loopback ports.

/** Accept on the listening socket that comes with this message, or else at `listen`. */
export interface RelayRequest {
  toPort: number;
  listen?: { host: string; port: number };
}

function relay(client: Socket, port: number): void {
  const server = connect({ host: '127.0.0.1', port, noDelay: true, allowHalfOpen: true });
  // A client that has finished sending still expects its answer.
  client.allowHalfOpen = true;
  client.setNoDelay().pipe(server).pipe(client);
  client.on('error', () => server.destroy());
  server.on('error', () => client.destroy());
}

process.on('message', (message, handle) => {
  const { toPort, listen } = message as RelayRequest;
  const listener = listen ? createServer().listen(listen) : (handle as Server);
  listener.on('connection', (client) => relay(client, toPort));
  process.send?.('relaying');
});
process.on('disconnect', () => process.exit());
