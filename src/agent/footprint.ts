import { setFlagsFromString } from 'node:v8';

/** V8 reads these at each use, which is why they work after its start. */
const FLAGS = [
  // The optimising compilers cost their own code and working memory, for functions that seldom get hot.
  '--no-opt',
  '--no-maglev',
  // One burst would otherwise grow the young generation to many times its first size.
  '--semi-space-growth-factor=1',
  // The old generation is collected sooner, and compacted.
  '--optimize-for-size',
];

/** The agent runs on every node and mostly waits, so it trades peak speed for memory. */
export function keepSmall(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
  // From Node 22, an `import` of the module reads these getters, which load a whole second HTTP client.
  const http = process.getBuiltinModule('node:http');
  for (const name of ['WebSocket', 'CloseEvent', 'MessageEvent']) Reflect.deleteProperty(http, name);
}
