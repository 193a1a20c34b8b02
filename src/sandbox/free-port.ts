import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';

// Below the ephemeral range, so no outgoing connection takes a port while its server restarts.
const DEFAULT_PORTS = '20000-31999';
const ATTEMPTS = 100;

const handedOut = new Set<number>();

/** A loopback port that nothing listens on, and that this process has not been given before. */
export async function freePort(): Promise<number> {
  const [first, last] = portRange();
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const port = randomInt(first, last + 1);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    if (await canListen(port)) return port;
  }
  throw new Error(`found no free port between ${first} and ${last} on 127.0.0.1`);
}

/** A port looks free until its server is up, so processes that run side by side need a range each. */
function portRange(): [number, number] {
  const range = process.env.SANDBOX_PORTS ?? DEFAULT_PORTS;
  const [first = 0, last = 0] = /^(\d+)-(\d+)$/.exec(range)?.slice(1).map(Number) ?? [];
  if (first > 0 && first <= last && last <= 65_535) return [first, last];
  throw new Error(`SANDBOX_PORTS must be a range such as ${DEFAULT_PORTS}, not "${range}"`);
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
