import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { grantAsTheChartDoes, TestReceiver, writeReceivers } from '../notifications/receiver.js';
import { SharedOperator } from '../support/shared-operator.js';
import { RUNBOOK_KINDS, untilGuarded } from './fixture.js';

/** A Runbook or a run subscribes to it by this name. */
export const RECEIVER = 'runbooks';

/** The one operator of `runbooks.e2e.ts`, which also serves runbooks, and has a receiver. */
export class Stage extends SharedOperator {
  receiver!: TestReceiver;

  override async open(): Promise<this> {
    this.receiver = await TestReceiver.start();
    this.defer(() => this.receiver.stop());
    const file = await writeReceivers(await mkdtemp(join(this.sandbox.directory, 'receivers-')), [
      { name: RECEIVER, type: 'webhook', url: this.receiver.url, subscribe: 'annotated' },
    ]);
    await grantAsTheChartDoes(this.sandbox);
    this.kinds.push(...RUNBOOK_KINDS);
    this.args.push('--notifications-file', file);
    await super.open();
    await untilGuarded(this.sandbox);
    return this;
  }
}
