import assert from 'node:assert/strict';
import { createContext, runInContext } from 'node:vm';
import fc from 'fast-check';
import { type BatchRelease, Control } from '../../src/api/batch-release/wire.js';
import { parseAmount } from '../../src/api/core/amount.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import { parseQuantity } from '../../src/api/core/quantity.js';
import { parseDuration } from '../../src/api/core/time.js';
import { imagesFor, type ReleaseOptions } from '../../src/cli/actions/release-plan.js';
import { printable } from '../../src/cli/printable.js';
import { parseReference } from '../../src/cli/references.js';
import { readSoaks } from '../../src/domain/batch-release/controls.js';
import { renderQuery } from '../../src/domain/checks/query.js';
import { selectorsOf } from '../../src/domain/checks/selectors.js';
import { readCron } from '../../src/domain/maintenance-window/cron.js';
import { parseTemplate } from '../../src/domain/ops-definition/go-template/parse.js';
import { converted } from '../../src/domain/ops-definition/parameters.js';
import { ordinalOf, templateNameOf } from '../../src/domain/ops-request/instances.js';
import { commaList } from '../../src/domain/ops-request/lifecycle.js';
import { parseTime } from '../../src/domain/ops-request/operations/backup-source.js';
import { standardPath } from '../../src/domain/ops-request/operations/custom/env.js';
import { formatQueue, parseQueue } from '../../src/domain/ops-request/queue.js';
import { readParameters } from '../../src/domain/runbook/parameters.js';
import { FieldError, fill } from '../../src/domain/runbook/placeholders.js';
import { versionOf } from '../../src/domain/static-pods/kinds.js';
import { readTraffic } from '../../src/domain/traffic/spec.js';
import { forAll } from '../support/property.js';

/** Nearly what an annotation can hold. A linear parser takes a moment over it, and a quadratic one half a minute. */
const LONG = 250_000;
const HUNG_MS = 10_000;
const SUBJECT = { namespace: 'shop', workload: 'web', revision: 'v1' };
const WORKLOAD = {
  metadata: { name: 'web' },
  spec: { template: { spec: { containers: [{ name: 'app' }] } } },
} as unknown as KubeObject;

interface Parser {
  /** Good input, which the test stretches and spoils. */
  examples: string[];
  /** Parses the text, and asserts what must be true of any result. */
  check: (text: string) => void;
  /** What it may throw. */
  refusal?: RegExp;
  /** Where a limit keeps longer text from it. */
  longest?: number;
}

const PARSERS: Record<string, Parser> = {
  'an amount': {
    examples: ['5', ' 50 % '],
    check(text) {
      const amount = parseAmount(text);
      if (amount !== undefined) assert.equal(parseAmount(String(amount)), amount);
    },
  },
  'a duration': {
    examples: ['1h30m', '1.5 h', '0'],
    check(text) {
      const ms = parseDuration(text) ?? 0;
      assert.ok(Number.isSafeInteger(ms) && ms >= 0);
    },
  },
  'a list of soaks': {
    examples: ['1m, 2h,3s, '],
    longest: 50_000,
    check: (text) => assert.ok([undefined, 0, 2, 3].includes(readSoaks(text, 3)?.length)),
  },
  'a quantity': {
    examples: ['1.5Gi', '-500m', '1e+3'],
    longest: 50_000,
    check(text) {
      const size = parseQuantity(text);
      if (size) assert.equal(size < 0n, text.startsWith('-'));
    },
  },
  'a point in time': {
    examples: ['2030-01-31T12:00:00.5+01:00', 'Jan 31,2030 12:00:00 UTC+0800'],
    check: (text) => assert.ok(Number.isNaN(parseTime(text)) || /(Z|[+-]\d\d:?\d\d)$/.test(text)),
  },
  "a query's placeholders": {
    examples: ['up{a="{{ .workload }}"}', 'a=~ #b\n"\\"{{revision}}"', "'\\'' `{{namespace}}`"],
    refusal: /^spec\.query has /,
    check(text) {
      const query = renderQuery(text, SUBJECT);
      if (!text.includes('{{')) assert.equal(query, text);
    },
  },
  "a query's selectors": {
    examples: ['-sum((z{a="b",c="d"}[1m:]))+1^z # e\n', 'z or z'],
    refusal: /^spec\.query /,
    longest: 10_000,
    check(text) {
      const count = (code: string) => code.replace(/#.*|"[^"]*"/g, '').split('z').length;
      assert.equal(
        count(
          selectorsOf(text)
            .map((selector) => selector.text)
            .join('\n'),
        ),
        count(text),
      );
    },
  },
  'a Go template': {
    examples: ['a {{- if eq (len .a) 1 }}"{{ else }}{{ "\\"" | not -}} {{end}}', '{{/* a */}}{{ `b` }}'],
    refusal: /./,
    longest: 4000,
    check(text) {
      const output = parseTemplate(text)({ a: 'x' });
      if (!text.includes('{{')) assert.equal(output, text);
    },
  },
  "kubectl's JSONPath": {
    examples: ['{.a[0].b\\.c}', "$.a['b'][*]"],
    check: (text) => assert.ok(standardPath(text).startsWith('$')),
  },
  'a number among parameters': {
    examples: ['-12.5e3'],
    check(text) {
      const value = converted(text, { type: 'number' });
      assert.ok(value === text || (value === Number(text) && !Number.isNaN(value)));
    },
  },
  "an instance's name": {
    examples: ['db-big-12'],
    check: (text) => assert.ok(ordinalOf(text) >= 0 || templateNameOf('db', text) === undefined),
  },
  'a list of names': {
    examples: ['a, b ,c'],
    check: (text) => assert.deepEqual(commaList(commaList(text).join()), commaList(text)),
  },
  'a queue': {
    examples: ['[{"name":"a","type":"Stop"}]'],
    check(text) {
      const entries = parseQueue(text);
      if (entries) assert.equal(parseQueue(formatQueue(entries))?.length, entries.length);
    },
  },
  "an image's version": {
    examples: ['host:5000/etcd:3.6@sha256:ab', 'a@b\n'],
    check: (text) => assert.ok(versionOf(text) === 'latest' || text.includes(versionOf(text))),
  },
  '--image': {
    examples: ['app=host:5000/box:v1'],
    refusal: /./,
    check(text) {
      const images = imagesFor(WORKLOAD, { image: [text] } as ReleaseOptions);
      assert.ok(text.endsWith(images.get('app')!));
    },
  },
  'KIND/NAME': {
    examples: ['deploy/web'],
    refusal: /^expected KIND\/NAME/,
    check: (text) => assert.ok(text.endsWith(`/${parseReference([text]).name}`)),
  },
  'the traffic of a release': {
    examples: ['{"service":"a","routes":[{"name":"b"}]}', 'service: &a a\nroutes:\n- name: *a # c'],
    longest: 2000,
    check(text) {
      const annotations: Record<string, string> = { [Control.traffic]: text };
      const traffic = readTraffic({ metadata: { annotations } } as BatchRelease);
      if (traffic && 'reason' in traffic)
        assert.match(traffic.message, /^annotation sandglass\.dev\/traffic/);
      else assert.ok(traffic ? traffic.routes.length > 0 : text.trim() === '');
    },
  },
  "a runbook's placeholders": {
    examples: ['a${ params.p }$${b}', '${target.name}'],
    check(text) {
      try {
        const filled = fill(text, 'job', { params: { p: 'x' }, target: 'y' });
        assert.equal(filled === text, !text.includes('${'));
      } catch (error) {
        if (!(error instanceof FieldError)) throw error;
        assert.match(error.message, /^job has .*placeholder/);
      }
    },
  },
  "a run's whole number": {
    examples: [' -12 '],
    check(text) {
      const values = readParameters(
        { parameters: { p: { type: 'integer' } }, steps: [] },
        { p: text },
        'given',
      );
      assert.ok(typeof values === 'string' ? values.startsWith('given.p is ') : values.p === Number(text));
    },
  },
  'a cron': {
    examples: ['*/5 1-4,7 L * MON#2', '@daily'],
    longest: 200,
    check(text) {
      const after = readCron(text, 'UTC', 'cron', 'zone');
      assert.ok(typeof after === 'string' ? after.startsWith('cron is ') : after(0) > 0);
    },
  },
  'text for a terminal': {
    examples: ['a b \n c\u001b'],
    check: (text) => assert.doesNotMatch(printable(text), /\p{Cc}/u),
  },
};

/** The start of an example, and then its next `width` characters over and over. */
function stretch(example: string, at: number, width: number, length: number): string {
  const piece = example.slice(at, at + width);
  return example.slice(0, at) + piece.repeat(length / piece.length);
}

/** Stretched anywhere, at times to the full length, and with the example's own end or any other. */
function anyText({ examples, longest = LONG }: Parser): fc.Arbitrary<string> {
  const recipe = fc.constantFrom(...examples).chain((example) =>
    fc.record({
      example: fc.constant(example),
      at: fc.nat(example.length - 1),
      width: fc.constantFrom(1, 2, 3, 5, example.length),
      length: fc.nat(100).map((length) => (length < 5 ? longest : length - 5)),
      end: fc.option(fc.string({ maxLength: 2 }), { freq: 2 }),
    }),
  );
  // Each step of shrinking a hang would hang.
  return fc
    .noShrink(fc.noBias(recipe))
    .map(
      ({ example, at, width, length, end }) =>
        stretch(example, at, width, length) + (end ?? example.slice(at)),
    );
}

/** A pattern is slowest on a long run that ends wrongly, so those are not left to chance. */
function* longRuns({ examples, longest = LONG }: Parser): Generator<string> {
  for (const example of examples)
    for (let at = 0; at < example.length; at++) yield `${stretch(example, at, 1, longest)}!`;
}

const watched = createContext();

/** Mocha's timeout cannot interrupt a pattern, and this can. */
function answers({ check, refusal }: Parser, text: string): void {
  watched.run = () => check(text);
  try {
    runInContext('run()', watched, { timeout: HUNG_MS });
  } catch (error) {
    // A subclass is a failed assertion or a crash, and an error with a code is the timeout.
    const isPlain = error instanceof Error && error.constructor === Error && !('code' in error);
    if (!isPlain || !refusal?.test(error.message)) throw error;
  }
}

describe('long and spoilt text gets a result or a refusal from the parser of', () => {
  for (const [name, parser] of Object.entries(PARSERS)) {
    it(name, () => {
      for (const text of longRuns(parser)) answers(parser, text);
      forAll(anyText(parser), (text) => answers(parser, text));
    });
  }

  it('traffic that is nested thousands deep', () => {
    for (const opening of ['{', '[', '- ', '? ', 'a: ']) {
      const annotations: Record<string, string> = { [Control.traffic]: opening.repeat(5000) };
      const message = 'annotation sandglass.dev/traffic is nested more than 20 deep';
      assert.deepEqual(readTraffic({ metadata: { annotations } } as BatchRelease), {
        reason: 'InvalidPlan',
        message,
      });
    }
  });

  it('a placeholder that 9,000 blanks follow, and that is not closed', () => {
    const check = (text: string) => assert.throws(() => renderQuery(text, SUBJECT), /no closing \}\}/);
    answers({ examples: [], check }, `up{job="{{${' '.repeat(9000)}workload}"}`);
  });
});
