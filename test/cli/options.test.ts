import assert from 'node:assert/strict';
import { createProgram } from '../../src/cli/program.js';

/** Reads the options of a command line, and runs nothing. */
function parse(line: string): void {
  const words = line.split(' ');
  let command = createProgram(() => undefined);
  while (!words[0]!.startsWith('-')) {
    const name = words.shift();
    command = command.commands.find((each) => each.name() === name)!;
  }
  command.parseOptions(words);
}

const DIGEST = `sha256:${'a1'.repeat(32)}`;
const IMAGES = [
  'box',
  'box:2',
  'a/b__c.d-e:V1.0_x',
  'localhost:5000/box',
  'Registry.example:443/a/b:2',
  '[::1]:5000/box',
  `box@${DIGEST}`,
  `box:2@${DIGEST}`,
];
const NO_IMAGES = [
  'box:',
  ':2',
  'box::2',
  'Box:2',
  'box:-2',
  'box/',
  'a//b',
  'box@',
  'box@sha256:abc',
  'https://example.com/box',
  'box:$TAG',
  `box:${'1'.repeat(129)}`,
  'a'.repeat(256),
];
const names = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`).join();

/** A flag, the values that it takes, and those that it refuses. */
const FLAGS: [string, string[], string[]][] = [
  [
    'release --image',
    [...IMAGES, 'app=box:2', 'a=box:2,b=box:3'],
    [...NO_IMAGES, 'app=box:', 'app=', 'a=box:2,b=box:'],
  ],
  [
    'release --batches',
    ['1,50%,100%', '3,', '0,100%'],
    ['', '1,half', '50%,20%', '25%,25%', '1000%', '100%,5', '5,50%,2'],
  ],
  ['operator --kubeblocks-tools-image', IMAGES, NO_IMAGES],
  ['operator --datascript-image', IMAGES, NO_IMAGES],
  ['operator --openshift-versions', ['Etcd.image=etcd:3.6,Etcd.operandVersion=3.6'], ['Etcd.image=etcd:']],
  ['agent --hook-hosts', ['localhost,Hooks.example,192.0.2.1,::1'], ['http://hooks', 'hooks:80']],
  [
    'ops resize --memory',
    ['128Mi', '1.5Gi', '500M', '134217728'],
    ['128', '128m', '4096', '0', '-1Gi', '4GB', ''],
  ],
  ['ops expand --storage', ['50Gi', '1T'], ['50', '50m', '0', 'lots']],
  [
    'ops resize --cpu',
    ['2', '0.5', '500m', '96', '128000m'],
    ['500', '2Gi', '500M', '0', '0.0001', '0,5', ''],
  ],
  ['ops scale --replicas', ['0', '16384'], ['16385', '-1', '1.5', '']],
  ['ops upgrade --to', ['8.4.2', 'ac-mysql-8.0.30', 'v1.0.0+b1'], ['', '8,4']],
  ['ops backup --name', ['before-1.2'], ['', 'Before', 'a_b', 'a.', 'a'.repeat(254)]],
  ['ops backup --method', ['volume-snapshot'], ['', 'a/b']],
  ['restart --check', ['errors', names(20)], ['', 'Errors', 'a,,b', names(21)]],
  ['restart --max-unavailable', ['1', '100%'], ['0', '0%', '1000%', 'half']],
  ...['--drain', '--deadline', '--pod-deadline', '--ttl', '--timeout'].map(
    (flag): [string, string[], string[]] => [
      `restart ${flag}`,
      ['90s', '0.5h'],
      ['5', '-1', '0,5h', '100000000d'],
    ],
  ),
];

describe('an option is checked before anything is read or written:', () => {
  for (const [flag, good, bad] of FLAGS) {
    it(flag, () => {
      for (const value of good) parse(`${flag}=${value}`);
      const names = new RegExp(`option '${flag.split(' ').at(-1)!} .* is invalid\\. .*[Ee]xpected`);
      for (const value of bad) assert.throws(() => parse(`${flag}=${value}`), names, value);
    });
  }
});
