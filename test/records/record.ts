import { isRecord } from '../../src/api/core/annotations.js';
import { Watch } from '../support/watch.js';
import { RECIPES } from '../upgrade/recipes/index.js';
import * as resources from '../upgrade/resources.js';
import { Stage } from '../upgrade/stage.js';
import { addEntry, type Entry, readEntries } from './files.js';
import { kindOf, meaningOf } from './meaning.js';
import { LAST_RECIPES, MORE_RECIPES, type Play } from './recipes.js';

// Plays recipes against the released build, and keeps each version of an object that shows something new.

const AT_ONCE = 10;
const { DIALECTS, ...COMMON } = resources;
/** The registry's namespaces are the registry's own. */
const WATCHED = Object.values(COMMON).filter((resource) => resource !== COMMON.registryNamespaces);

const [dialect, ...chosen] = process.argv.slice(2);
if (dialect !== 'current' && dialect !== 'legacy')
  throw new Error('usage: record.ts current|legacy [RECIPE...]');

const plays: Record<string, Play> = { ...MORE_RECIPES[dialect] };
for (const [name, recipe] of Object.entries(RECIPES[dialect])) {
  plays[name] = async (user) => {
    const started = await recipe.start(user);
    for (const { of, state } of started.runs) await of.reaches(state);
    await started.finish();
  };
}

const known = new Set(readEntries().flatMap(featuresOf));
const stage = await Stage.open(dialect);
const watches = new AbortController();
try {
  await stage.install(stage.released);
  await stage.start(stage.released);
  const { requests, clusters } = DIALECTS[dialect];
  for (const resource of [requests, clusters, ...(dialect === 'current' ? WATCHED : [])]) {
    const watch = await Watch.start(stage.sandbox.kube, resource, undefined, watches.signal);
    watch.listeners.add(keep);
  }
  await playAll(plays);
  if (dialect === 'current') await playAll(LAST_RECIPES);
} finally {
  watches.abort();
  await stage.close();
}

async function playAll(recipes: Record<string, Play>): Promise<void> {
  const waiting = Object.entries(recipes).filter(([name]) => chosen.length === 0 || chosen.includes(name));
  const playOn = async () => {
    for (let next; (next = waiting.shift());) {
      const [name, play] = next;
      await play(await stage.user(name)).catch((error: unknown) => {
        console.error(`${name} failed: ${String(error)}`);
        process.exitCode = 1;
      });
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, playOn));
}

function keep(object: resources.Stored): void {
  Object.assign(object.metadata, { managedFields: undefined });
  const entry = { meaning: meaningOf(object), object };
  const news = featuresOf(entry).filter((feature) => !known.has(feature));
  if (news.length > 0) addEntry(entry);
  for (const feature of news) known.add(feature);
}

/** Its phase, its marks, and which facts its meaning has. */
function featuresOf({ meaning, object }: Entry): string[] {
  const { labels, annotations, finalizers = [], deletionTimestamp } = object.metadata;
  const phase = meaning.phase && [object.status?.phase, meaning.phase, meaning.hasWork].join();
  const marks = [...Object.keys({ ...labels, ...annotations }), ...finalizers].filter((key) =>
    /kruise|kubeblocks.io\/ops|^sandglass|^operations|^projectName/.test(key),
  );
  const deleting = phase && deletionTimestamp && 'deleting';
  return [phase, deleting, ...marks, ...pathsOf(meaning)].flatMap((each) =>
    each ? `${kindOf(object)} ${each}` : [],
  );
}

function pathsOf(value: unknown, path = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => pathsOf(item, `${path}[]`));
  if (isRecord(value)) return Object.entries(value).flatMap(([key, part]) => pathsOf(part, `${path}.${key}`));
  return [
    /\.(style|ending|verdict|batchState|stage|isRecreate)$/.test(path) ? `${path}=${String(value)}` : path,
  ];
}
