import { controllerOf } from '../../../api/core/meta.js';
import { type Parameter, parameters } from '../../../api/ops-request/kubeblocks.js';
import { Label, opsRequests } from '../../../api/ops-request/wire.js';
import { quoted } from '../../core/pod-cause.js';
import type { ObservedState } from '../observed.js';
import { failed, refused } from '../status.js';
import { checkNameFitsLabel } from './created.js';
import { namedIn, type Operation, UP } from './operation.js';

/** KubeBlocks' parameters controller validates, renders and reloads. We ask it with a Parameter. */
export const reconfiguring: Operation = {
  field: 'reconfigures',
  startCondition: { type: 'Reconfigure', reason: 'ReconfigureStarted' },
  lane: 'cluster',
  clusterPhases: [...UP, 'Updating'],
  components: (spec) => namedIn('reconfigures', spec.reconfigures),

  check: (observed) =>
    componentParameters(observed).length === 0
      ? refused('spec.reconfigures sets no parameters')
      : checkNameFitsLabel(observed),

  async checkAtTurn(observed) {
    // KubeBlocks would wait for its pods, and the Start that brings them would wait behind this request.
    const stopped = namedIn('reconfigures', observed.frozenSpec.reconfigures).find(
      ({ name }) => observed.target(name).spec.stop,
    );
    if (stopped) return refused(`${stopped.field}: ${stopped.name} is stopped. Start it first`);
    const clash = await nameClash(observed);
    return clash === undefined ? undefined : refused(clash);
  },

  async write(observed) {
    const { name, uid } = observed.request.metadata;
    const clash = await nameClash(observed);
    if (clash !== undefined) return { outcome: failed(clash) };
    const existing = await observed.find(parameters, name);
    if (existing && controllerOf(existing)?.uid === uid) return {};
    // The garbage collector is about to take the one that an earlier request of this name made.
    if (existing) return { waitingFor: `an earlier Parameter ${name} to go` };

    const labels = { [Label.cluster]: observed.clusterName, [Label.opsName]: name };
    const manifest = {
      metadata: { namespace: observed.namespace, name, labels, ownerReferences: observed.ownerReferences },
      spec: { clusterName: observed.clusterName, componentParameters: componentParameters(observed) },
    };
    return { changes: [{ do: 'create', resource: parameters, manifest }] };
  },

  async track(observed) {
    const { name, uid } = observed.request.metadata;
    const parameter = await observed.find(parameters, name);
    if (!parameter || controllerOf(parameter)?.uid !== uid)
      return { result: { failure: `Parameter ${name} is gone` } };
    const { phase, message } = parameter.status ?? {};
    if (phase === 'Finished') return { result: {} };
    if (phase !== 'MergeFailed' && phase !== 'FailedAndPause') {
      const waitingFor = `Parameter ${name}${message ? `: ${quoted(message)}` : ''}`;
      return { waitingFor, awaitedObject: `Parameter/${name}` };
    }
    return { result: { failure: `Parameter ${name} is ${phase}: ${message ?? ''}` } };
  },
};

async function nameClash(observed: ObservedState): Promise<string | undefined> {
  const { name } = observed.request.metadata;
  const existing = await observed.find(parameters, name);
  const owner = existing && controllerOf(existing);
  if (!existing || (owner?.kind === opsRequests.kind && owner.name === name)) return undefined;
  return `metadata.name: a Parameter named ${name} exists, and is not this request's`;
}

function componentParameters({ frozenSpec }: ObservedState): Parameter['spec']['componentParameters'] {
  return (frozenSpec.reconfigures ?? []).flatMap(({ componentName, parameters: pairs = [] }) =>
    pairs.length === 0
      ? []
      : {
          componentName,
          parameters: Object.fromEntries(pairs.map(({ key, value }) => [key, value ?? null])),
        },
  );
}
