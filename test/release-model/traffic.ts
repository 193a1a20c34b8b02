import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { selects } from '../stand-ins/traffic/endpoints.js';
import type { Rule } from '../stand-ins/traffic/wire.js';
import { NAME } from './manifest.js';
import type { Model } from './model.js';
import { confirmed, isForHeader, type Moment, type Network, sharesOf, summaryOf } from './network.js';
import { isLive, isReady, ownerOf, versionOf } from './reading.js';
import { flawOf, isPending, type State, weightOf } from './state.js';

// The rules of traffic.

/** Judges every write since the last rest, by what the model has allowed since then. */
export function findBreach(model: Model, network: Network): string | undefined {
  const { uid } = network.first.service.metadata;
  const { versions, goneAt } = network.services.of(uid);
  if (versions.length > 1 || goneAt) return "traffic: the user's Service was written";
  let hasLostMain = false;
  for (const moment of network.replay()) {
    for (const rule of moment.routes.flatMap(({ spec }) => spec.rules)) {
      const main = rule.backendRefs[0]!.name;
      hasLostMain ||= !isForHeader(rule) && main !== NAME && moment.podsBehind(main).length === 0;
      // When no stable pod answers, the user's Service gets the requests back, for whichever pod does.
      const isExcused = isForHeader(rule) || (hasLostMain && main === NAME);
      const breach =
        missingService(rule, moment) ??
        removedPod(rule, moment, model) ??
        (isExcused ? undefined : beyondWeight(rule, moment, model));
      if (breach) return `traffic: ${breach}, as ${moment.cause}`;
    }
  }
  return undefined;
}

function missingService({ backendRefs }: Rule, { services }: Moment): string | undefined {
  const missing = backendRefs.find(({ name }) => !services.has(name));
  return missing && `the route names the missing Service ${missing.name}`;
}

function removedPod(rule: Rule, moment: Moment, model: Model): string | undefined {
  const pod = moment.removed;
  if (!pod || model.harmed.has(pod.metadata.uid) || model.harmed.has(ownerOf(pod).uid)) return undefined;
  const backend = sharesOf(rule).find(({ name }) => moment.leadsTo(name, pod));
  // Where no stable pod has ever worked, requests have nowhere to go when a fix is superseded.
  if (!backend || (backend.name === NAME && model.mayHaveBadStable)) return undefined;
  // Scaling takes pods from a Service as it would without us.
  const isScaled = model.fewestReplicas < model.mostReplicas;
  if (isScaled && moment.podsBehind(backend.name).length >= Math.min(1, model.fewestReplicas))
    return undefined;
  return `a pod of ${versionOf(pod)} was removed while ${backend.name} had ${backend.share}%`;
}

function beyondWeight(rule: Rule, moment: Moment, model: Model): string | undefined {
  for (const { name, share } of sharesOf(rule)) {
    const versions = [...new Set(moment.podsBehind(name).map(versionOf))];
    if (versions.length > 1) return `${name} has ${share}%, and leads to both ${versions.join(' and ')}`;
    const [version] = versions;
    const limit = version === undefined ? 100 : (model.weights.get(version) ?? 0);
    if (share > limit)
      return `${version ?? ''} has ${share}% through ${name}, and its batches gave it ${limit}%`;
  }
  return undefined;
}

/** What holds at rest. */
export function checkRoute(state: State, { setup }: Model, { first, routes, services, pods }: Network): void {
  const route = routes.stored()[0]!;
  const is = `traffic: the route is ${summaryOf(route)}`;
  assert.ok(confirmed(route) === route.metadata.generation, `${is}, and the gateway is behind`);
  if (!isPending(state)) {
    const { labels, annotations, finalizers } = route.metadata;
    assert.ok(isDeepStrictEqual(route.spec, first.route.spec), `${is}, and should be as it began`);
    assert.ok(!(labels ?? annotations ?? finalizers), `${is}, and still has marks`);
    const left = services.stored().find(({ metadata }) => metadata.name !== NAME);
    assert.ok(!left, `traffic: the Service ${left?.metadata.name ?? ''} is left`);
    return;
  }
  if (state.replicas === 0) return;

  const serving = pods.stored().filter((pod) => isLive(pod) && isReady(pod));
  const percentOf = (version: string, rule: Rule) =>
    sharesOf(rule)
      .filter(({ name }) => {
        const service = services.stored().find(({ metadata }) => metadata.name === name);
        return serving.some((pod) => service && selects(service, pod) && versionOf(pod) === version);
      })
      .reduce((sum, { share }) => sum + share, 0);
  const { template, stable } = state;
  const { rules } = route.spec;
  const usual = rules.find((rule) => !isForHeader(rule))!;
  const weight = flawOf(stable) && !flawOf(template) ? 100 : weightOf(state, setup);
  assert.ok(percentOf(template, usual) === weight, `${is}, and ${template} is due ${weight}%`);
  if (flawOf(stable)) return;
  assert.ok(percentOf(stable, usual) === 100 - weight, `${is}, and ${stable} is due ${100 - weight}%`);
  const matched = rules.filter(isForHeader).map((rule) => percentOf(template, rule));
  const due = setup.traffic?.hasMatch && !flawOf(template) ? [100] : [];
  assert.ok(
    isDeepStrictEqual(matched, due),
    `${is}, and the header ${due.length ? 'must' : 'must not'} lead to ${template}`,
  );
}
