import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Logger, pino } from 'pino';
import { refOf } from '../../api/core/meta.js';
import { nodes, pods } from '../../api/core/objects.js';
import type { KubeClient } from '../../kube/client.js';
import type { Access } from '../cluster/access.js';
import { nodeManifest } from './heartbeat.js';
import { SimulatedNode } from './node.js';

/** The simulated nodes of one sandbox. */
export class Fleet {
  readonly nodes: SimulatedNode[] = [];
  readonly #kube: KubeClient;
  readonly #access: Access;
  readonly #directory: string;
  readonly #log: Logger;

  constructor(kube: KubeClient, access: Access, directory: string) {
    this.#kube = kube;
    this.#access = access;
    this.#directory = directory;
    this.#log = pino({}, { write: (line) => appendFileSync(join(directory, 'simulated-nodes.log'), line) });
  }

  async add(name: string, unschedulable = false): Promise<SimulatedNode> {
    await this.#kube.create(nodes, { ...nodeManifest(name), spec: { unschedulable } });
    const log = this.#log.child({ node: name });
    const node = await SimulatedNode.start({ name, access: this.#access, directory: this.#directory, log });
    this.nodes.push(node);
    return node;
  }

  async remove(name: string): Promise<void> {
    const node = this.nodes.find((candidate) => candidate.name === name);
    if (!node) throw new Error(`there is no simulated node named ${name}`);
    this.nodes.splice(this.nodes.indexOf(node), 1);
    await node.stop();
    const object = await this.#kube.find(nodes, { name });
    if (object) await this.#kube.delete(nodes, refOf(object));
    // The controller manager would collect these too, but only after a minute.
    const orphans = await this.#kube.list(pods, { fields: { 'spec.nodeName': name } });
    await Promise.all(orphans.map((pod) => this.#kube.delete(pods, refOf(pod), { graceSeconds: 0 })));
  }

  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop()));
  }
}
