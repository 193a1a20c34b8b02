import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import * as releaseRecord from '../../src/api/batch-release/record.js';
import * as release from '../../src/api/batch-release/wire.js';
import * as recreate from '../../src/api/container-recreate/wire.js';
import { isRecord } from '../../src/api/core/annotations.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import * as images from '../../src/api/image-namespace/wire.js';
import { installationOf } from '../../src/api/installation.js';
import { DEFINITION_FINALIZER } from '../../src/api/ops-definition/wire.js';
import * as opsRecord from '../../src/api/ops-request/record.js';
import { OPS_FINALIZER } from '../../src/api/ops-request/wire.js';
import { POLICY_LABEL } from '../../src/api/release-policy/wire.js';
import * as request from '../../src/api/request.js';
import { RUN_LABEL } from '../../src/api/runbook-run/wire.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import { formatMemory, readMemory } from '../../src/api/static-pods/record.js';
import { DEGRADED } from '../../src/api/static-pods/wire.js';
import { createProgram } from '../../src/cli/program.js';
import { OUR_FIELD_MANAGER } from '../../src/domain/core/writers.js';
import { formatQueue, parseQueue } from '../../src/domain/ops-request/queue.js';
import type { KubeClient } from '../../src/kube/client.js';
import type { OperatorConfig } from '../../src/operator/config.js';
import { identify, leaseMarks } from '../../src/operator/identity.js';
import { KINDS } from '../../src/operator/kinds.js';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { Runs, type RunsOptions } from '../../src/temporal/runs.js';
import * as full from './full-records.js';

// The names that histories and objects hold, asked of the code that uses them. When that moves, change only this file.

/** A key that a record gains does not compile until it is in `full-records.ts`. */
type Full<T> = T extends object ? { [K in keyof T]-?: Full<T[K]> } : T;
const RELEASE: Full<releaseRecord.ReleaseRecord> = full.RELEASE;
const OPERATION: Full<Omit<opsRecord.OpsRecord, 'started'>> = full.OPERATION;
const STATIC_PODS: Full<ReturnType<typeof readMemory>> = full.STATIC_PODS;

const UID = '00000000-0000-0000-0000-000000000000';

/** A fact a line. */
export async function held(): Promise<string[]> {
  // No activity runs, so none needs a cluster.
  const dependencies = { kube: undefined as never, log: pino({ level: 'silent' }) };
  const finalizers = {
    BatchRelease: release.RELEASE_FINALIZER,
    'a canary Deployment': release.CANARY_FINALIZER,
    ContainerRecreateRequest: recreate.DRAIN_FINALIZER,
    'a ContainerRecreateRequest that may stop a container': recreate.STOP_FINALIZER,
    ImageNamespace: images.FINALIZER,
    'the spec of an ImageNamespace': images.SPEC_FINALIZER,
    OpsDefinition: DEFINITION_FINALIZER,
    OpsRequest: OPS_FINALIZER,
    ReleasePolicy: POLICY_LABEL,
    RunbookRun: RUN_LABEL,
  };
  const workflows = (await import(packageFile('dist/workflows/index.js'))) as object;
  const longName = request.workflowIdOf({
    kind: 'OpsRequest',
    namespace: 'ns',
    name: 'n'.repeat(253),
    uid: UID,
  });
  return [
    ...KINDS.flatMap((kind) => Object.keys(kind.createActivities(dependencies))).map(
      (type) => `activity ${type}`,
    ),
    ...Object.keys(workflows).map((type) => `workflow ${type}`),
    ...(await Promise.all(KINDS.map(({ routes }) => ofStart(routes.kind)))).flat(),
    `workflow ID with a long name: ${longName.replace(/n{9,}/, (name) => `<${name.length} bytes>`)}`,
    `signal value ${request.AFTER_OUTAGE}`,
    `query ${request.PROGRESS_QUERY}`,
    `failure type ${request.NOT_SERVED}`,
    ...request.OUTCOMES.map((outcome) => `outcome ${outcome}`),
    ...(await ofInstallation()),
    ...Object.entries(finalizers).map(([on, name]) => `finalizer ${name} on ${on}`),
    ...[releaseRecord.RECORD_CONDITION, recreate.READINESS_GATE, DEGRADED].map((type) => `condition ${type}`),
    `field manager ${OUR_FIELD_MANAGER}`,
    `suffix ${release.HPA_SUFFIX} on the target of an autoscaler`,
    ...[images.PROJECT, ...qualifiedKeys()].map((key) => `key ${key}`),
    ...ofRecords(),
  ];
}

/** What a watcher sends to Temporal to start a run. */
async function ofStart(kind: request.RequestKind): Promise<string[]> {
  const name = request.kindKeyOf(kind);
  const lines: string[] = [];
  const signalWithStart = (
    type: string,
    sent: { workflowId: string; signal: string; args: unknown[]; memo: Record<string, unknown> },
  ) =>
    lines.push(
      `workflow of ${name}: ${type}`,
      `workflow ID of ${name}: ${sent.workflowId.replace(UID, '<uid>')}`,
      ...keysOf(sent.args[0], `workflow argument of ${name}: `),
      `signal ${sent.signal}`,
      ...keysOf(sent.memo, 'memo written: '),
      ...keysOf(request.readMemo(sent.memo), 'memo read: '),
    );
  const client = { withDeadline: (_: number, call: () => unknown) => call(), workflow: { signalWithStart } };
  const temporal = { client, searchAttributes: { pairs: () => [] } } as unknown as RunsOptions['temporal'];
  const runs = new Runs({
    temporal,
    taskQueue: '',
    clusterId: '',
    uiUrl: 'ui',
    isStamped: () => Promise.resolve(true),
  });
  const metadata = {
    namespace: kind.resource.namespaced ? '<namespace>' : undefined,
    name: '<name>',
    uid: UID,
  };
  const ref = request.requestRefOf(kind, { metadata } as KubeObject);
  await runs.wake(
    { ref, workflowType: kind.workflowType, target: '', hasWork: true, requestedBy: 'user' },
    [],
  );
  return lines;
}

/** With every setting at its default. */
async function ofInstallation(): Promise<string[]> {
  const operator = createProgram(() => undefined).commands.find((command) => command.name() === 'operator')!;
  const { installation } = operator.opts<{ installation: string }>();
  const config = {
    installation,
    cluster: {},
    kinds: [],
    namespaces: [],
    settings: DEFAULT_SETTINGS,
  } as unknown as OperatorConfig;
  const kube = {
    get: (_: unknown, { name }: { name: string }) => ({ metadata: { uid: `<uid of ${name}>` } }),
    request: () =>
      Promise.resolve({
        status: { userInfo: { username: 'system:serviceaccount:<its namespace>:operator', groups: [] } },
      }),
  } as unknown as KubeClient;
  const identity = await identify(kube, config);
  return [
    `task queue ${identity.taskQueue}`,
    `lease ${identity.lease.namespace ?? ''}/${identity.lease.name}`,
    ...keysOf(
      installationOf({ metadata: leaseMarks(identity, config) } as KubeObject),
      'record on the Lease: ',
    ),
  ];
}

/** Of labels, annotations and finalizers. From the text, since many are private to their file. */
function qualifiedKeys(): string[] {
  const folder = packageFile('src');
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts') && !file.startsWith('sandbox'))
    .flatMap(
      (file) =>
        readFileSync(join(folder, file), 'utf8').match(/(?<=')[a-z.-]+\.(io|dev)\/(?!v\d)[\w.-]+(?=')/g) ??
        [],
    );
}

/** The keys that outlast being read, and where there is a writer, being written again. */
function ofRecords(): string[] {
  const annotated = (record: string | undefined) =>
    ({
      metadata: { uid: full.UID, annotations: { 'sandglass.dev/record': record } },
    }) as unknown as KubeObject;
  const readRelease = (record: object) =>
    releaseRecord.readRecord({
      status: { conditions: [{ type: 'sandglass.dev/Record', message: JSON.stringify(record) }] },
    } as release.BatchRelease);
  const monitor = annotated(JSON.stringify(STATIC_PODS));
  return [
    ...keysOf(readRelease(RELEASE), 'record on BatchRelease: '),
    ...full.RELEASE_CHOICES.filter(([, record]) => readRelease(record)).map(
      ([choice]) => `record on BatchRelease: ${choice}`,
    ),
    ...keysOf(opsRecord.readRecord(annotated(JSON.stringify(OPERATION))), 'record on OpsRequest: '),
    ...keysOf(JSON.parse(formatMemory(monitor, readMemory(monitor)) ?? '{}'), 'record on StaticPodMonitor: '),
    ...keysOf(
      JSON.parse(formatQueue(parseQueue(JSON.stringify(full.QUEUE)) ?? []) ?? '[]'),
      'queue on Cluster: ',
    ),
  ];
}

function keysOf(value: unknown, path: string): string[] {
  if (Array.isArray(value) && value.length > 0) return value.flatMap((item) => keysOf(item, `${path}[]`));
  if (isRecord(value) && Object.keys(value).length > 0)
    return Object.entries(value).flatMap(([key, part]) => keysOf(part, `${path}.${key}`));
  return value === undefined ? [] : [path];
}
