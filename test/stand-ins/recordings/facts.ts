import { isRecord } from '../../../src/api/core/annotations.js';
import type { Recorded, Recording } from './recording.js';
import type { Script } from './script.js';

/**
 * The objects as sorted lines that are the same in every run, such as
 * `created: Pod plain-main-0: labels.app.kubernetes.io/instance = plain`.
 */
export function factsOf(steps: Recording['steps'], { isLeftOut }: Script): string[] {
  return Object.entries(steps).flatMap(([step, all]) => {
    const objects = all.filter((object) => !isLeftOut?.(object));
    const aliases = aliasesOf(objects);
    return objects
      .flatMap((object) => linesOf(object, objects).map((line) => `${object.kind} ${object.name}: ${line}`))
      .map((line) => aliases.reduce((text, [generated, alias]) => text.replaceAll(generated, alias), line))
      .map((line) => `${step}: ${line.replace(/(controller-revision-hash = )[^<]*$/, '$1*')}`)
      .sort();
  });
}

function linesOf(object: Recorded, all: Recorded[]): string[] {
  const { owner, labels, annotations, revision, spec, status } = object;
  const cluster = all.find(
    ({ kind, name }) => kind === 'Cluster' && name === labels?.['app.kubernetes.io/instance'],
  );
  const lines = leaves({ owner, labels, annotations, revision, spec, status }, []).map(([path, value]) => {
    // How often a controller has written a spec is its own affair. An annotation has the Cluster's generation.
    const { generation } = (path.startsWith('annotations.') && cluster) || object;
    const isCurrent = /generation$/i.test(path) && value === String(generation);
    return `${path} = ${isCurrent ? '<current>' : value}`;
  });
  return ['exists', ...lines];
}

/** Go leaves out most zero values, so none counts. */
function leaves(value: unknown, path: string[]): [path: string, value: string][] {
  if (Array.isArray(value) && value.every((item) => typeof item === 'string')) {
    return value.length > 0 ? value.map((item) => [path.join('.'), item]) : [[path.join('.'), '[]']];
  }
  if (isRecord(value) || Array.isArray(value)) {
    return Object.entries(value).flatMap(([key, each]) => leaves(each, [...path, key]));
  }
  return value ? [[path.join('.'), typeof value === 'string' ? value : JSON.stringify(value)]] : [];
}

/** For the parts of names that are random or a hash. */
function aliasesOf(objects: Recorded[]): [generated: string, alias: string][] {
  const shards = objects.flatMap(({ kind, labels = {} }) => {
    const [name = '', sharding] = ['component', 'sharding'].map(
      (key) => labels[`apps.kubeblocks.io/${key}-name`],
    );
    return kind === 'Component' && sharding && new RegExp(`^${sharding}-\\w{3}$`).test(name)
      ? [{ name, sharding }]
      : [];
  });
  const pods = objects
    .filter(
      ({ kind, generateName, owner }) => kind === 'Pod' && generateName && !owner?.startsWith('StatefulSet/'),
    )
    .sort((a, b) => `${a.generateName}${a.spec?.image}`.localeCompare(`${b.generateName}${b.spec?.image}`));
  const revisions = objects.filter(({ kind }) => kind === 'ControllerRevision');
  return [
    ...shards.map(({ name, sharding }, index): [string, string] => [name, `${sharding}-<${index}>`]),
    ...pods.map(({ name, generateName }, index): [string, string] => [name, `${generateName}<${index}>`]),
    ...revisions.map(({ name, revision }): [string, string] => [
      name.replace(/.*-/, ''),
      `<hash ${revision}>`,
    ]),
  ];
}
