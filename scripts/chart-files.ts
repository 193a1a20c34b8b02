import { readFile } from 'node:fs/promises';
import { format, resolveConfig } from 'prettier';
import { Document, isMap, visit } from 'yaml';
import { groupOf } from '../src/api/workloads.js';
import {
  COMMON_POLICIES,
  COMMON_RIGHTS,
  NOTIFICATION_RIGHTS,
  OUTSIDE_RIGHTS,
  type Policy,
  ROLES,
} from '../src/kinds/access.js';
import type { Descriptor } from '../src/kinds/descriptor.js';
import { DESCRIPTORS } from '../src/kinds/index.js';
import { POLICIES, PUBLIC_RIGHTS, userRightsOf } from '../src/kinds/roles.js';
import { packageFile } from '../src/sandbox/sandglass.js';

const GENERATED = '# Generated from src/kinds by `npm run manifests`. Do not edit it.';
const BY_DEFAULT = DESCRIPTORS.filter(({ optIn }) => !optIn);
const WITH_AUTHOR = DESCRIPTORS.filter(({ hasAuthor }) => hasAuthor);
const NAMESPACED = DESCRIPTORS.filter(({ resource }) => resource.namespaced);

/** By file in `deploy`: its whole text, or the parts of it to replace, each with its new text. */
const FILES: Record<string, string | [part: RegExp, text: string][]> = {
  'chart/permissions.yaml': permissions(),
  'chart/roles.yaml': roles(),
  'chart/kinds.yaml': kinds(),
  'chart/values.yaml': [[/^# The operator gets the permissions of[^\]]*\]/m, defaultKinds()]],
  'chart/values.schema.json': [
    [enumAfter('\n    "kinds"'), JSON.stringify(BY_DEFAULT.map(({ name }) => name))],
    [/(?<="policies": \{[^{]*)\{[^]*?\n {6}\}/, policySwitches()],
    [enumAfter('"dialects"'), JSON.stringify(choicesOf('--kubeblocks'))],
    [enumAfter('"openshift"'), JSON.stringify(choicesOf('--openshift'))],
  ],
  'chart/policies/requested-by.yaml': [matches(WITH_AUTHOR, 'CREATE', 'UPDATE')],
  'chart/policies/requested-by-stamp.yaml': [matches(WITH_AUTHOR, 'CREATE')],
  'chart/policies/action-log.yaml': [matches(NAMESPACED, 'CREATE', 'UPDATE')],
  'chart/policies/action-log-stamp.yaml': [matches(NAMESPACED, 'CREATE', 'UPDATE')],
  'argocd/health.yaml': healthKeys(),
};

/** The text of each file in `deploy` that comes from the kinds' descriptors, wholly or in part. */
export async function chartFiles(): Promise<Record<string, string>> {
  const entries = Object.entries(FILES).map(async ([file, content]): Promise<[string, string]> => {
    const filepath = packageFile(`deploy/${file}`);
    const text = typeof content === 'string' ? content : await edited(filepath, content);
    return [file, await format(text, { ...(await resolveConfig(filepath)), filepath })];
  });
  return Object.fromEntries(await Promise.all(entries));
}

async function edited(path: string, edits: [RegExp, string][]): Promise<string> {
  let text = await readFile(path, 'utf8');
  for (const [part, replacement] of edits) {
    if (!part.test(text)) throw new Error(`${path} has nothing that matches ${String(part)}`);
    text = text.replace(part, () => replacement);
  }
  return text;
}

function permissions(): string {
  const parts = {
    common: COMMON_RIGHTS,
    ...Object.fromEntries(DESCRIPTORS.map(({ key, rights }) => [key, rights])),
    ...Object.fromEntries(DESCRIPTORS.flatMap(({ extraRights = {} }) => Object.entries(extraRights))),
    notifications: NOTIFICATION_RIGHTS,
    'outside.events': OUTSIDE_RIGHTS,
  };
  return `${GENERATED}
# What the operator needs for each kind that it serves. The chart grants these, and \`sandglass doctor\` checks them.
# \`scope: Cluster\` marks what is in no namespace. With \`namespaces\`, the other rules hold only in those.
# \`tasks\` is for kubeblocks.allowTasks, \`traffic\` for traffic.enabled, \`notifications\` for receivers,
# and \`outside.*\` for namespaces that are not served.
# The descriptors give the reason for each right that is not obvious.
${toYaml(parts)}`;
}

function roles(): string {
  const parts = Object.fromEntries(NAMESPACED.map((kind) => [kind.key, userRightsOf(kind)]));
  return `${GENERATED}
# What the roles for people hold, for each kind that is served. \`everyone\` is for roles.publishPolicies.
${toYaml({ ...parts, everyone: PUBLIC_RIGHTS })}`;
}

function kinds(): string {
  const filesOf = (policies: Policy[] = []): object[] => [
    ...new Map(
      policies.map(({ file, type, value, needsTraffic }) => [file, { file, type, value, needsTraffic }]),
    ).values(),
  ];
  const entryOf = ({ key, name, optIn, needs, resource, policies }: Descriptor): object => ({
    key,
    name,
    selectedBy: optIn ?? name,
    needs,
    namespaced: resource.namespaced,
    policies: filesOf(policies),
  });
  return `${GENERATED}\n${toYaml({ roles: ROLES, policies: filesOf(COMMON_POLICIES), kinds: DESCRIPTORS.map(entryOf) })}`;
}

function defaultKinds(): string {
  return [
    '# The operator gets the permissions of these kinds only. `kubeblocks` and `openshift` add theirs.',
    ...BY_DEFAULT.flatMap(({ name, needs }) => (needs ? `# ${name} needs ${needs}.` : [])),
    `kinds: [${BY_DEFAULT.map(({ name }) => name).join(', ')}]`,
  ].join('\n');
}

function policySwitches(): string {
  return JSON.stringify(Object.fromEntries(POLICIES.map(({ value }) => [value, { type: 'boolean' }])));
}

function enumAfter(key: string): RegExp {
  return new RegExp(`(?<=${key}: (?:(?!"enum")[^])*"enum": )\\[[^\\]]*\\]`);
}

/** The values of an opt-in flag. */
export function choicesOf(flag: string): string[] {
  const pairs = DESCRIPTORS.map(({ optIn = '' }) => optIn.split(' '));
  return [...new Set(pairs.flatMap(([name, choice]) => (name === flag && choice ? choice : [])))];
}

/** One rule for upstream's kinds, and one for ours. */
function matches(descriptors: Descriptor[], ...operations: string[]): [RegExp, string] {
  const resources = descriptors.map(({ resource }) => resource);
  const ours = resources.filter(({ apiVersion }) => groupOf(apiVersion) === 'sandglass.dev');
  const listed = (names: string[]): string => `[${[...new Set(names)].join(', ')}]`;
  const rules = [resources.filter((each) => !ours.includes(each)), ours].map(
    (some) => `\
      - apiGroups: ${listed(some.map(({ apiVersion }) => groupOf(apiVersion)))}
        apiVersions: ['*']
        resources: ${listed(some.map(({ plural }) => plural))}
        operations: ${listed(operations)}
`,
  );
  return [/(?<=resourceRules:\n)( {6}.*\n)+/, rules.join('')];
}

/** The first has the script, and the others refer to it. */
function healthKeys(): [RegExp, string][] {
  const [first = '', ...others] = DESCRIPTORS.filter(({ hasHealth }) => hasHealth).map(
    ({ resource }) => `  resource.customizations.health.${groupOf(resource.apiVersion)}_${resource.kind}`,
  );
  return [
    [/^.*(?=: &health)/m, first],
    [/(^.*: \*health\n)+/m, others.map((key) => `${key}: *health\n`).join('')],
  ];
}

/** With each item of a list on one line, where it fits. */
function toYaml(value: object): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, { Seq: (_, { items }) => items.filter(isMap).forEach((item) => (item.flow = true)) });
  return document.toString({ lineWidth: 0 });
}
