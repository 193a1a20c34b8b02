import { pino } from 'pino';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import type { KubeClient } from '../../src/kube/client.js';
import { Reflector } from '../../src/kube/reflector.js';

/** Every trial has a name of this form, and all that it makes has the name in it or points to what does. */
const TRIAL_NAME = /t\d{5}x/;
let trials = 0;

export function nextTrialName(): string {
  return `t${String(++trials).padStart(5, '0')}x`;
}

/** One object, from its first version to its last. */
export interface Life<T extends KubeObject = KubeObject> {
  resource: ApiResource;
  versions: T[];
  latest: T;
  isGone: boolean;
}

/** What happened to the objects of one trial. */
export class Story {
  readonly lives = new Map<string, Life>();
  changedAt = Date.now();

  constructor(readonly name: string) {}

  of<T extends KubeObject>({ kind, apiVersion }: ApiResource<T>): Life<T>[] {
    const isIt = ({ resource }: Life) => resource.kind === kind && resource.apiVersion === apiVersion;
    return [...this.lives.values()].filter(isIt) as Life<T>[];
  }
}

/** Watches the cluster past the proxies, and sorts every version of every object by trial. */
export class Journal {
  readonly #stories = new Map<string, Story>();
  /** For objects whose own names do not say, such as volumes. */
  readonly #byObjectName = new Map<string, string>();
  readonly #byUid = new Map<string, string>();

  constructor(kube: KubeClient, resources: ApiResource[], signal: AbortSignal) {
    for (const resource of resources) {
      const sink = {
        put: (object: KubeObject) => this.#put(resource, object),
        remove: (uid: string) => this.#remove(uid),
      };
      void new Reflector({ kube, resource, sink, log: pino({ level: 'silent' }) }).run(signal);
    }
  }

  open(name: string): Story {
    const story = new Story(name);
    this.#stories.set(name, story);
    return story;
  }

  close({ name }: Story): void {
    this.#stories.delete(name);
  }

  trialOf({ path, body }: { path: string; body: string }): string | undefined {
    const stated = TRIAL_NAME.exec(path + body)?.[0];
    return (
      stated ??
      path
        .split('/')
        .map((part) => this.#byObjectName.get(part))
        .find(Boolean)
    );
  }

  #put(resource: ApiResource, object: KubeObject & { spec?: { claimRef?: { name: string } } }) {
    const { uid, name } = Object.assign(object.metadata, { managedFields: undefined });
    const trial =
      this.#byUid.get(uid) ??
      this.trialOf({ path: object.spec?.claimRef?.name ?? '', body: JSON.stringify(object) });
    const story = trial === undefined ? undefined : this.#stories.get(trial);
    if (!story) return;
    this.#byUid.set(uid, story.name);
    this.#byObjectName.set(name, story.name);
    const versions = [...(story.lives.get(uid)?.versions ?? []), object];
    story.lives.set(uid, { resource, versions, latest: object, isGone: false });
    story.changedAt = Date.now();
  }

  #remove(uid: string) {
    const story = this.#stories.get(this.#byUid.get(uid) ?? '');
    const life = story?.lives.get(uid);
    if (!story || !life) return;
    life.isGone = true;
    story.changedAt = Date.now();
  }
}
