import { type Change, deletions, type Reader } from '../../../../api/core/change.js';
import { controllerOf, isDeleting } from '../../../../api/core/meta.js';
import { jobs, pods, serviceAccounts } from '../../../../api/core/objects.js';
import { earliest, SECOND } from '../../../../api/core/time.js';
import { type OpsDefinition, opsDefinitions } from '../../../../api/ops-definition/wire.js';
import { type ComponentProgress, Label, type OpsRequest } from '../../../../api/ops-request/wire.js';
import { mayRefer, type Settings } from '../../../../api/settings.js';
import { parseTemplate } from '../../../ops-definition/go-template/parse.js';
import { problemOf } from '../../../ops-definition/lifecycle.js';
import { checkParameters } from '../../../ops-definition/parameters.js';
import { preconditionSeconds } from '../../lifecycle.js';
import type { ObservedState } from '../../observed.js';
import { type Outcome, refused } from '../../status.js';
import { missingKey } from '../../tasks.js';
import { checkReach } from '../backup-source.js';
import { checkNameFitsLabel } from '../created.js';
import { firstRefusal, namedIn, type Operation, resultOf, type Tracking } from '../operation.js';
import { type Run, runActions } from './actions.js';
import { type Assignment, assignmentsOf, parameterValues, referenceOf } from './assignment.js';

const FIELD = 'spec.custom';

/** Runs the actions of an OpsDefinition, in order, on each component. */
export const custom: Operation = {
  field: 'custom',
  afterTimeout: 'No further action starts. A task that is running is not stopped',
  startCondition: { type: 'CustomOperation', reason: 'Starting' },
  components: (spec) => namedIn('custom.components', spec.custom?.components),
  check: checkNameFitsLabel,

  async checkAtTurn(observed) {
    const definition = await usableDefinition(observed);
    if (typeof definition === 'string') return refused(`${FIELD}.opsDefinitionName: ${definition}`);
    const assignments = await assignmentsOf(observed, definition);
    if (assignments.length === 0) return refused(`${FIELD}.components is empty`);
    const refusal = await firstRefusal(`${FIELD}.components`, assignments, checkAssignment);
    return refusal ?? checkServiceAccount(observed, definition);
  },

  describeStart({ frozenSpec }) {
    const words = (frozenSpec.custom?.opsDefinitionName ?? '').replace(/^[^a-z]+/, '').split(/[^a-z\d]+/);
    return {
      reason: `${words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('')}Starting`,
    };
  },

  write: () => ({}),

  async track(observed) {
    const definition = await usableDefinition(observed);
    if (typeof definition === 'string') return { result: { failure: `It cannot go on: ${definition}` } };

    const assignments = await assignmentsOf(observed, definition);
    const deadline = observed.startedAt + preconditionSeconds(observed.request) * SECOND;
    const componentStatus: Record<string, ComponentProgress> = {};
    const runs: Run[] = [];
    for (const assignment of assignments) {
      const { name } = assignment.target;
      const preCheck = await checkPreconditions(assignment);
      componentStatus[name] = { preCheck };
      const { pass, message = '' } = preCheck;
      if (pass) runs.push(await runActions(assignment));
      else if (observed.now < deadline)
        runs.push({ items: [], waitingFor: `a precondition of ${name}: ${message}`, recheckAt: deadline });
      else runs.push({ items: [], failure: `A precondition of ${name} does not hold: ${message}` });
    }
    return {
      ...summarise(runs),
      components: Object.keys(componentStatus),
      componentStatus,
      warnings: warningsOf(componentStatus),
      total: assignments.length * definition.spec.actions.length,
    };
  },

  leftovers,
};

async function usableDefinition(observed: ObservedState): Promise<OpsDefinition | string> {
  const name = observed.frozenSpec.custom?.opsDefinitionName ?? '';
  const definition = await observed.find(opsDefinitions, name);
  if (!definition) return `there is no OpsDefinition ${name}`;
  const problem = problemOf(definition);
  return problem ? `OpsDefinition ${name} is Unavailable: ${problem}` : definition;
}

async function checkAssignment(assignment: Assignment, path: string): Promise<Outcome | undefined> {
  const { definition, target, info, parameters } = assignment;
  const { componentInfos = [], podInfoExtractors = [], parametersSchema } = definition.spec;
  const its = `OpsDefinition ${definition.metadata.name}`;
  if (componentInfos.length > 0 && !info) {
    const supported = componentInfos.map((each) => each.componentDefinitionName).join(', ');
    return refused(`${path}.componentName: ${its} is only for components defined by ${supported}`);
  }
  if (target.sharding && podInfoExtractors.length === 0)
    return refused(`${path}.componentName: ${its} has no podInfoExtractors, which a sharding needs`);

  const values = await parameterValues(assignment);
  for (const [index, parameter] of parameters.entries()) {
    const missing = !values.has(parameter.name) && missingKey(referenceOf(parameter));
    if (missing) return refused(`${path}.parameters[${index}].valueFrom: ${missing}`);
  }
  const problem = checkParameters(parametersSchema?.openAPIV3Schema ?? {}, values);
  return problem === undefined ? undefined : refused(`${path}.parameters: ${problem}`);
}

async function checkServiceAccount(
  observed: ObservedState,
  { spec }: OpsDefinition,
): Promise<Outcome | undefined> {
  const field = `${FIELD}.serviceAccountName`;
  const name = observed.frozenSpec.custom?.serviceAccountName;
  if (name)
    return (await observed.find(serviceAccounts, name))
      ? undefined
      : refused(`${field}: there is no ServiceAccount ${name}`);
  if (!spec.actions.some(({ exec }) => exec)) return undefined;
  return checkReach(observed, observed.settings.kubeblocksNamespace, `${field} is needed for an exec action`);
}

/** Once they have held, they are not asked again: an action may be what changes them. */
async function checkPreconditions(
  assignment: Assignment,
): Promise<NonNullable<ComponentProgress['preCheck']>> {
  const { observed, definition, target, component } = assignment;
  const rules = (definition.spec.preConditions ?? []).flatMap(({ rule }) => rule ?? []);
  const earlier = observed.request.status?.components?.[target.name]?.preCheck;
  if (earlier?.pass === true || observed.request.spec?.force === true || rules.length === 0)
    return { pass: true };

  const data = {
    cluster: observed.cluster,
    component,
    parameters: Object.fromEntries(await parameterValues(assignment)),
  };
  for (const { expression, message } of rules) {
    try {
      if (parseTemplate(expression)(data).trim() === 'false') return { pass: false, message };
    } catch (error) {
      return { pass: false, message: `${message} (${error instanceof Error ? error.message : ''})` };
    }
  }
  return { pass: true };
}

function warningsOf(componentStatus: Record<string, ComponentProgress>): Tracking['warnings'] {
  return Object.entries(componentStatus)
    .filter(([, { preCheck }]) => !preCheck?.pass)
    .map(([name, { preCheck }]) => ({
      reason: 'PreCheckFailed',
      message: `${name}: ${preCheck?.message ?? ''}`,
    }));
}

function summarise(runs: Run[]): Tracking {
  const waitingFor = runs.find((run) => run.waitingFor)?.waitingFor;
  const failures = runs.flatMap(({ failure }) => failure ?? []);
  return {
    items: runs.flatMap(({ items }) => items),
    move: runs.find(({ move }) => move)?.move,
    waitingFor,
    result: waitingFor ? undefined : resultOf(failures),
    recheckAt: earliest(runs.map(({ recheckAt }) => recheckAt)),
  };
}

/** A failed request keeps its Jobs, for their logs. Pods in another namespace can have no owner to go with. */
async function leftovers(request: OpsRequest, reader: Reader, settings: Settings): Promise<Change[]> {
  const { namespace = '', name, uid } = request.metadata;
  if (!request.status?.startTimestamp) return [];
  const labels = { [Label.opsName]: name };
  const done = request.status.phase === 'Succeed' ? await reader.list(jobs, { namespace, labels }) : [];
  const abroad =
    isDeleting(request) && mayRefer(settings, namespace, settings.kubeblocksNamespace)
      ? await reader.list(pods, {
          namespace: settings.kubeblocksNamespace,
          labels: { ...labels, [Label.opsNamespace]: namespace },
        })
      : [];
  const own = done.filter((job) => controllerOf(job)?.uid === uid);
  return [...deletions(jobs, own), ...deletions(pods, abroad)];
}
