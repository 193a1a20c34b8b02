import type { Change } from '../../../api/core/change.js';
import { controllerOf } from '../../../api/core/meta.js';
import { type EnvVar, type Job, jobs } from '../../../api/core/objects.js';
import { type FrozenSpec, Label } from '../../../api/ops-request/wire.js';
import { readReference, verbatim } from '../../core/env.js';
import { isSelected } from '../../core/selector.js';
import type { ObservedState, Target } from '../observed.js';
import { checkNameFitsLabel, cut } from '../operations/created.js';
import { type Operation, resultOf } from '../operations/operation.js';
import { failed, type Outcome, refused } from '../status.js';
import { createJob, missingKey, stateOfJob } from '../tasks.js';
import type { Item } from '../tracking.js';
import { CLIENTS } from './clients.js';
import { componentDefOf } from './pod-rules.js';

type Reference = NonNullable<EnvVar['valueFrom']>;

const FIELD = 'spec.scriptSpec';

/** Runs scripts in a database's own client, in one Job for its Service or for each selected pod. */
export const dataScript: Operation = {
  field: 'scriptSpec',
  startCondition: { type: 'ExecuteDataScript', reason: 'DataScriptStarted' },
  clusterPhases: ['Running'],
  components: ({ scriptSpec }) =>
    scriptSpec ? [{ name: scriptSpec.componentName, field: `${FIELD}.componentName` }] : [],
  check: checkNameFitsLabel,

  async checkAtTurn(observed) {
    if ((await hostsOf(observed)).length === 0)
      return refused(`${FIELD}.selector matches no running pod of the component`);
    const container = await containerFor(observed, '');
    return 'phase' in container ? container : undefined;
  },

  // Chosen once, so that no host is run twice because the pods have changed between two attempts.
  remember: async (observed) => ({ hosts: observed.checkpoint.hosts ?? (await hostsOf(observed)) }),

  async write(observed) {
    const made = (await ownJobs(observed)).map(({ metadata }) => metadata.name);
    // Upstream names its Jobs at random, so any that it has made stand for all.
    if (!observed.checkpoint.hosts && made.length > 0) return {};
    const changes: Change[] = [];
    for (const [index, host] of (observed.checkpoint.hosts ?? (await hostsOf(observed))).entries()) {
      if (made.includes(jobName(observed, index))) continue;
      const container = await containerFor(observed, host);
      if ('phase' in container) return { outcome: failed(container.condition.message) };
      changes.push(newJob(observed, jobName(observed, index), container));
    }
    return { changes };
  },

  async track(observed) {
    const made = await ownJobs(observed);
    const component = targetOf(observed).name;
    const names =
      observed.checkpoint.hosts?.map((_, index) => jobName(observed, index)) ??
      made.map(({ metadata }) => metadata.name);
    const items: Item[] = [];
    for (const name of names) {
      const objectKey = `Job/${name}`;
      const job = made.find(({ metadata }) => metadata.name === name);
      const status = observed.detail(component, objectKey)?.status === 'Succeed' ? 'Succeed' : 'Failed';
      const gone = { status, message: `${objectKey} has been deleted` } as const;
      items.push({ component, objectKey, ...(job ? await stateOfJob(observed.reader, job) : gone) });
    }
    const failures = items.filter(({ status }) => status === 'Failed').map(({ message }) => message);
    if (items.length === 0) failures.push('Its Jobs are gone');
    const isOver = items.every(({ status }) => status !== 'Processing');
    const result = isOver ? resultOf(failures) : undefined;
    return { items, done: items.filter(({ status }) => status === 'Succeed').length, result };
  },
};

function specOf({ frozenSpec }: ObservedState): NonNullable<FrozenSpec['scriptSpec']> {
  return frozenSpec.scriptSpec ?? { componentName: '' };
}

function targetOf(observed: ObservedState): Target {
  return observed.target(specOf(observed).componentName);
}

async function hostsOf(observed: ObservedState): Promise<string[]> {
  const { selector, componentName } = specOf(observed);
  if (!selector) return [`${observed.clusterName}-${componentName}`];
  return (await observed.pods(targetOf(observed))).flatMap((pod) =>
    isSelected(pod, selector) ? (pod.status?.podIP ?? []) : [],
  );
}

async function ownJobs(observed: ObservedState): Promise<Job[]> {
  return (await observed.owned(jobs)).filter(
    (job) => controllerOf(job)?.uid === observed.request.metadata.uid,
  );
}

/** It ends in four letters, as upstream's do, but they follow from the request. */
function jobName({ clusterName, request, shortUid }: ObservedState, index: number): string {
  const number = parseInt(shortUid, 16) + index;
  const letters = [3, 2, 1, 0].map((place) =>
    String.fromCharCode(97 + (Math.floor(number / 26 ** place) % 26)),
  );
  return `${cut(`${clusterName}-script-${request.metadata.name}`, 58)}-${letters.join('')}`;
}

/** Scripts reach the client as arguments that the kubelet fills in, so no shell reads them and no Secret is copied. */
async function containerFor(
  observed: ObservedState,
  host: string,
): Promise<{ name: string; env: EnvVar[] } | Outcome> {
  const { script = [], scriptFrom, secret, image = observed.settings.datascriptImage } = specOf(observed);
  if (!image) return refused(`${FIELD}.image is needed, since the operator has no --datascript-image`);
  const engine = (await componentDefOf(observed, targetOf(observed)))?.characterType ?? '';
  const client = CLIENTS.get(engine);
  if (!client)
    return refused(
      `${FIELD}.componentName: its engine is "${engine}", not ${[...CLIENTS.keys()].join(', ')}`,
    );

  const {
    name = `${observed.clusterName}-conn-credential`,
    usernameKey = 'username',
    passwordKey = 'password',
  } = secret ?? {};
  const login = { KB_USER: usernameKey, KB_PASSWD: passwordKey };
  const env: EnvVar[] = [{ name: 'KB_HOST', value: host }];
  const has = async (reference: Reference): Promise<boolean> =>
    (await readReference(observed.reader, observed.namespace, reference)) !== undefined;
  for (const [variable, key] of Object.entries(login)) {
    const valueFrom = { secretKeyRef: { name, key } };
    if (!(await has(valueFrom))) return refused(`${FIELD}.secret: there is no key ${key} in Secret ${name}`);
    env.push({ name: variable, valueFrom });
  }

  const scripts = script.map(verbatim);
  const references: Reference[] = [
    ...(scriptFrom?.configMapRef ?? []).map((configMapKeyRef) => ({ configMapKeyRef })),
    ...(scriptFrom?.secretRef ?? []).map((secretKeyRef) => ({ secretKeyRef })),
  ];
  for (const [index, valueFrom] of references.entries()) {
    if (await has(valueFrom)) {
      env.push({ name: `KB_SCRIPT_${index}`, valueFrom });
      scripts.push(`$(KB_SCRIPT_${index})`);
    } else {
      const problem = missingKey(valueFrom);
      if (problem) return refused(`${FIELD}.scriptFrom: ${problem}`);
    }
  }
  if (scripts.length === 0) return refused(`${FIELD} needs a script, in script or scriptFrom`);

  env.push({ name: 'KB_SCRIPT', value: scripts.join('\n') });
  env.push(...Object.entries(client.env).map(([variable, value]) => ({ name: variable, value })));
  // A client's error quotes a piece of the script, which no redaction could recognise.
  const terminationMessagePolicy = scriptFrom?.secretRef?.length ? 'File' : 'FallbackToLogsOnError';
  const container = {
    name: 'datascript',
    image,
    command: client.command(scripts),
    env,
    terminationMessagePolicy,
  };
  return container;
}

function newJob(observed: ObservedState, name: string, container: object): Change {
  const { namespace, clusterName, request, dialect, ownerReferences } = observed;
  const target = targetOf(observed);
  const labels = {
    [Label.cluster]: clusterName,
    [Label.component]: target.name,
    [dialect.labels.opsName]: request.metadata.name,
    [dialect.labels.opsType]: 'DataScript',
  };
  const tolerations = target.spec.tolerations ?? observed.cluster.spec.tolerations;
  const spec = {
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    tolerations,
    containers: [container],
  };
  return createJob(request, { namespace, name, labels, ownerReferences }, 0, spec);
}
