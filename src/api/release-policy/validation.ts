import { STYLES } from '../batch-release/wire.js';
import { A_DURATION } from '../core/time.js';
import type { Rule } from '../crd.js';
import { groupOf, kindsOf, WATCHED_TYPES, type WorkloadType } from '../workloads.js';

// What `specProblem` finds, in CEL, so that the API server refuses it when it is applied.

// The API server prices each batch as a string of 3 MB, so no rule may parse one. A look-up is cheap.
const PERCENTAGES = `{${Array.from({ length: 101 }, (_, n) => `'${n}%':${n},'${n} %':${n}`).join(',')}}`;
/** Finding a repeat takes quadratic time, and a rule has a budget. */
const COMPARED_AT_MOST = 500;

const GROWS = [
  '([0] + self.map(b, !(b in percent), int(b))).isSorted()',
  'self.map(b, b in percent, percent[b]).isSorted()',
  `(size(self) > ${COMPARED_AT_MOST} || self.all(b, self.indexOf(b) == self.lastIndexOf(b)))`,
  "['100%', '100 %'].all(last, self.indexOf(last) in [-1, size(self) - 1])",
].join(' && ');

export const BATCHES_RULES: Rule[] = [
  {
    // A list of one is CEL's way to name a value.
    rule: `[${PERCENTAGES}].all(percent, ${GROWS})`,
    message:
      'must be numbers of pods or whole percentages up to 100%, which grow, since each counts all updated pods, as in [1, 50%, 100%]',
  },
];

/** Each unit, with the digits that the longest duration has in it. */
const UNITS = {
  'ms|milliseconds?': 12,
  's|secs?|seconds?': 9,
  'm|mins?|minutes?': 8,
  'h|hrs?|hours?': 6,
  'd|days?': 4,
};
const DURATION = `(${Object.entries(UNITS)
  .map(([names, digits]) => String.raw`\s*(\d{0,${digits}}\.\d+|\d{1,${digits}})\s*(${names})`)
  .join('|')})+`;

export const SOAK_RULES: Rule[] = [
  {
    rule: String.raw`self.matches(r'(?i)^((\s*0|${DURATION})\s*(,|$))*\s*$')`,
    message: `must be ${A_DURATION}, or one for each batch`,
  },
  {
    rule: String.raw`!self.matches(r'(?i)\d,\d+\s*[a-z]')`,
    message: 'a comma between digits is ambiguous: write 0.5h for one duration, or 0s,5h for two',
  },
];

export const DEADLINE_RULES: Rule[] = [
  {
    rule: String.raw`self.trim() == '' || (self.matches(r'(?i)^${DURATION}\s*$') && self.matches('[1-9]'))`,
    message: `must be ${A_DURATION}, and not 0`,
  },
];

/** Spelt as `findWorkloadType` takes it. */
function isOneOf(types: readonly WorkloadType[], ref: string): string {
  const tests = types.map(
    ({ resource: { apiVersion, kind } }) =>
      `${ref}.kind.matches('(?i)^ *${kind} *$') && ${ref}.apiVersion.matches('(?i)^ *${groupOf(apiVersion).replaceAll('.', '[.]')}(/| *$)')`,
  );
  return tests.join(' || ');
}

export const WORKLOAD_RULES: Rule[] = [
  { rule: isOneOf(WATCHED_TYPES, 'self'), message: `must be one of: ${kindsOf(WATCHED_TYPES)}` },
];

/** Those that relate two fields. */
export const SPEC_RULES: Rule[] = [
  {
    fieldPath: '.soak',
    rule: String.raw`!has(self.soak) || size(self.soak.findAll(r'[^,\s][^,]*')) in [0, 1, size(self.batches) - 1, size(self.batches)]`,
    message: 'must have one duration for all batches, or one for each',
  },
  {
    fieldPath: '.approveAfter',
    rule: '!has(self.approveAfter) || self.approveAfter.all(n, n <= size(self.batches))',
    message: 'must have only numbers of batches, from 1',
  },
  {
    fieldPath: '.traffic',
    rule: "!has(self.traffic) || (has(self.rollingStyle) && !self.rollingStyle.matches('(?i)Partition'))",
    message: 'needs rollingStyle Canary or BlueGreen',
  },
  {
    fieldPath: '.traffic.weights',
    rule: '!has(self.traffic) || !has(self.traffic.weights) || size(self.traffic.weights) == size(self.batches)',
    message: 'must have one weight for each batch',
  },
  {
    fieldPath: '.smokeTests',
    rule: '!has(self.smokeTests) || size(self.smokeTests) == 0 || has(self.traffic)',
    message: 'needs traffic, which keeps requests from the pods under test',
  },
  ...STYLES.filter((style) => style !== 'Partition').map((style) => {
    const types = WATCHED_TYPES.filter(({ styles }) => styles.includes(style));
    return {
      fieldPath: '.rollingStyle',
      rule: `!has(self.rollingStyle) || !self.rollingStyle.matches('(?i)${style}') || ${isOneOf(types, 'self.workloadRef')}`,
      message: `${style} is only for: ${kindsOf(types)}`,
    };
  }),
];
