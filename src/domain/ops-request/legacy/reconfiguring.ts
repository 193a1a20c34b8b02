import { isRecord, parseJson } from '../../../api/core/annotations.js';
import { canonicalJson, type Change, edit } from '../../../api/core/change.js';
import { whatExists } from '../../../api/core/names.js';
import { configMaps } from '../../../api/core/objects.js';
import {
  type ConfigItem,
  type ConfigItemStatus,
  type Configuration,
  configurations,
} from '../../../api/ops-request/legacy/kubeblocks.js';
import type { ConfigurationProgress, FrozenSpec } from '../../../api/ops-request/wire.js';
import type { ObservedState } from '../observed.js';
import { basicsOf, firstRefusal, type Operation, type Tracking } from '../operations/operation.js';
import { reconfiguring as current } from '../operations/reconfiguring.js';
import { type ConditionSpec, failed, type Outcome, refused } from '../status.js';

type Entry = NonNullable<FrozenSpec['reconfigure']>['configurations'][number];

const FIELD = 'spec.reconfigure';
const APPLIED = 'config.kubeblocks.io/config-applied-version';
const REVISION = 'config.kubeblocks.io/configuration-revision';
const PERSISTED = 'ReconfigurePersisted';
const FAILURES = ['FailedAndPause', 'MergeFailed', 'Creating', 'Init'];
const POLICIES = ['simple', 'parallel', 'rolling', 'autoReload', 'operatorSyncUpdate'];

/** We patch the component's Configuration. Its controller parses, validates, renders and reloads. */
export const reconfiguring: Operation = {
  ...basicsOf(current),
  field: 'reconfigure',
  components: ({ reconfigure }) =>
    reconfigure ? [{ name: reconfigure.componentName, field: `${FIELD}.componentName` }] : [],

  async checkAtTurn(observed) {
    const configuration = await observed.find(configurations, nameOf(observed));
    if (!configuration)
      return refused(`${FIELD}.componentName: there is no Configuration ${nameOf(observed)}`);
    if (entriesOf(observed).length === 0) return refused(`${FIELD}.configurations is empty`);
    return firstRefusal(`${FIELD}.configurations`, entriesOf(observed), (entry, path) =>
      checkEntry(configuration, entry, path),
    );
  },

  async remember(observed) {
    const configuration = await observed.find(configurations, nameOf(observed));
    if (!configuration) return {};
    // Values that an earlier request could not apply are in the spec too.
    const isHealthy = entriesOf(observed).every(
      ({ name }) => !FAILURES.includes(statusIn(configuration, name)?.phase ?? ''),
    );
    return { isNoOp: isHealthy && patch(observed, configuration).length === 0 };
  },

  async write(observed) {
    const configuration = await observed.find(configurations, nameOf(observed));
    return configuration
      ? { changes: patch(observed, configuration) }
      : { outcome: failed(`Configuration ${nameOf(observed)} is gone`) };
  },

  async track(observed) {
    if (observed.checkpoint.isNoOp)
      return { conditions: [says('ReconfigureNoChanged', 'Nothing differs')], result: {} };
    const configuration = await observed.find(configurations, nameOf(observed));
    if (!configuration) return { result: { failure: `Configuration ${nameOf(observed)} is gone` } };

    const all = await Promise.all(
      entriesOf(observed).map(({ name }) => progressOf(observed, configuration, name)),
    );
    const sum = (field: 'succeedCount' | 'expectedCount'): number =>
      all.reduce((total, each) => total + Math.max(each[field] ?? 0, 0), 0);
    const { conditions = [], ...outcome } = outcomeOf(all);
    return {
      ...outcome,
      conditions: [says(PERSISTED, `Configuration ${nameOf(observed)} has the new values`), ...conditions],
      status: { reconfiguringStatus: { configurationStatus: all } },
      ...(sum('expectedCount') > 0 && { done: sum('succeedCount'), total: sum('expectedCount') }),
    };
  },
};

function nameOf({ clusterName, frozenSpec }: ObservedState): string {
  return `${clusterName}-${frozenSpec.reconfigure?.componentName ?? ''}`;
}

function entriesOf({ frozenSpec }: ObservedState): Entry[] {
  return frozenSpec.reconfigure?.configurations ?? [];
}

function itemIn({ spec }: Configuration, name: string): ConfigItem | undefined {
  return spec.configItemDetails?.find((item) => item.name === name);
}

function statusIn({ status }: Configuration, name: string): ConfigItemStatus | undefined {
  return status?.configurationStatus?.find((item) => item.name === name);
}

async function checkEntry(
  configuration: Configuration,
  { name, keys }: Entry,
  path: string,
): Promise<Outcome | undefined> {
  const item = itemIn(configuration, name);
  if (!item) {
    const known = configuration.spec.configItemDetails?.map((each) => each.name) ?? [];
    return refused(`${path}.name: there is no configuration ${name}; ${whatExists(known, name)}`);
  }
  const { constraintRef, keys: constrained = [] } = item.configSpec ?? {};
  return firstRefusal(`${path}.keys`, keys, ({ key, parameters = [], fileContent }, field) => {
    if (constraintRef && (constrained.length === 0 || constrained.includes(key))) {
      const isRight = parameters.length > 0 && !fileContent;
      return isRight
        ? undefined
        : refused(`${field}: ${key} is under a ConfigConstraint, so it takes parameters and no fileContent`);
    }
    const isRight = parameters.length === 0 && fileContent;
    return isRight
      ? undefined
      : refused(`${field}: ${key} is under no ConfigConstraint, so it takes fileContent and no parameters`);
  });
}

function patch(observed: ObservedState, configuration: Configuration): Change[] {
  return edit(configurations, configuration, (copy) => {
    for (const { name, keys } of entriesOf(observed)) {
      const item = itemIn(copy, name) ?? { name };
      for (const { key, parameters = [], fileContent } of keys) {
        const values = Object.fromEntries(parameters.map((each) => [each.key, each.value]));
        const before = item.configFileParams?.[key];
        const file = fileContent
          ? { content: fileContent }
          : { ...before, parameters: { ...before?.parameters, ...values } };
        item.configFileParams = { ...item.configFileParams, [key]: file };
      }
    }
  });
}

async function progressOf(
  observed: ObservedState,
  configuration: Configuration,
  name: string,
): Promise<ConfigurationProgress> {
  const { phase, message, updateRevision, reconcileDetail: detail } = statusIn(configuration, name) ?? {};
  // Values that cannot be merged never reach the ConfigMap.
  if (phase === 'MergeFailed' && updateRevision === String(configuration.metadata.generation))
    return { name, status: phase, message };

  const rendered = (await observed.find(configMaps, `${nameOf(observed)}-${name}`))?.metadata.annotations;
  const applied = parseJson(rendered?.[APPLIED]);
  // The ConfigMap is written first, while the status still says that the revision before is Finished.
  const isCurrent =
    detail?.currentRevision === updateRevision && (rendered?.[REVISION] ?? updateRevision) === updateRevision;
  const isApplied =
    isRecord(applied) &&
    filesOf(applied.configFileParams) === filesOf(itemIn(configuration, name)?.configFileParams);
  if (!isApplied || !detail || !isCurrent) return { name, status: PERSISTED };
  return {
    name,
    status: phase,
    updatePolicy: POLICIES.find((policy) => policy === detail.policy),
    lastStatus: detail.execResult,
    message: [detail.errMessage, message].find(Boolean),
    succeedCount: detail.succeedCount,
    expectedCount: detail.expectedCount,
  };
}

/** Go writes `null` where the API server keeps nothing. */
function filesOf(files: unknown): string {
  return canonicalJson(JSON.parse(JSON.stringify(files ?? {}, (_, value: unknown) => value ?? undefined)));
}

function outcomeOf(all: ConfigurationProgress[]): Tracking {
  const broken = all.find(({ status = '' }) => FAILURES.includes(status));
  if (broken) {
    const failure = `Configuration ${broken.name} is ${broken.status ?? ''}: ${broken.message ?? 'no reason given'}`;
    return { conditions: [{ ...says('ReconfigureFailed', failure), status: 'False' }], result: { failure } };
  }
  const open = all.find(({ status }) => status !== 'Finished');
  if (!open) return { conditions: [says('ReconfigureSucceed', 'The new values are in effect')], result: {} };
  const isRunning = all.some(({ status }) => status !== PERSISTED);
  return {
    conditions: isRunning ? [says('ReconfigureRunning', 'The new values are being applied')] : [],
    waitingFor: `configuration ${open.name} to be applied`,
  };
}

function says(type: string, message: string): ConditionSpec {
  return { type, status: 'True', reason: type, message };
}
