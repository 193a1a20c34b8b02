import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { createServer } from 'node:net';

// Below the ephemeral range, so the kernel gives none of them to a connection, or to a server that binds port 0.
const DEFAULT_PORTS = '20000-31999';
const ATTEMPTS = 100;

/**
 * A loopback port that nothing listens on, and that no other caller gets while this process lives.
 * It is for a server that cannot bind port 0 and say what it got, or that must come back on the same port.
 */
export async function freePort(): Promise<number> {
  const [first, last] = portRange();
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const port = randomInt(first, last + 1);
    if ((await reserve(port)) && (await canListen(port))) return port;
  }
  throw new Error(`found no free port between ${first} and ${last} on 127.0.0.1`);
}

function portRange(): [number, number] {
  const range = process.env.SANDBOX_PORTS ?? DEFAULT_PORTS;
  const [first = 0, last = 0] = /^(\d+)-(\d+)$/.exec(range)?.slice(1).map(Number) ?? [];
  if (first > 0 && first <= last && last <= 65_535) return [first, last];
  throw new Error(`SANDBOX_PORTS must be a range such as ${DEFAULT_PORTS}, not "${range}"`);
}

/** The UDP port of the same number is the lock: all processes see it, and it goes with this one however that ends. */
function reserve(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const lock = createSocket('udp4').unref();
    lock.once('error', () => lock.close(() => resolve(false))).bind(port, '127.0.0.1', () => resolve(true));
  });
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
