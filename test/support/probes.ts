import type { AddressInfo } from 'node:net';
import type { SandboxProcess } from '../../src/sandbox/sandbox.js';

/** Has an operator or an agent serve its probes on a port that the kernel chooses. */
export const ON_ANY_PORT = ['--http-address', '127.0.0.1:0'];

/** Throws until the program has logged its address. */
export function probesUrlOf(program: SandboxProcess): string {
  const lines = program.output().split('\n');
  const line = lines.find((each) => each.includes('"msg":"serving probes"'));
  if (!line) throw new Error('it serves no probes yet');
  const { address, port } = (JSON.parse(line) as { address: AddressInfo }).address;
  return `http://${address}:${port}`;
}
