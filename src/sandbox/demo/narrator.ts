import { Client, Connection } from '@temporalio/client';
import type { KubeObject } from '../../api/core/meta.js';
import { requestRefOf, workflowIdOf } from '../../api/request.js';
import { chartOf } from '../../cli/temporal/chart.js';
import { spansOf } from '../../cli/temporal/spans.js';
import { Screen } from '../../cli/terminal/screen.js';
import { columnsOf, print } from '../../cli/terminal/text.js';
import { PRESENTERS, viewOf } from '../../cli/views/index.js';
import type { Presenter } from '../../cli/views/view.js';
import type { Sandbox } from '../sandbox.js';

/** Shows an example's latest request as `sandglass status --watch` and `sandglass timeline` do. */
export class Narrator {
  #subject?: { presenter: Presenter; object: KubeObject };
  #screen = new Screen(process.stdout);

  constructor(private readonly sandbox: Sandbox) {}

  /** Call after anything else has been printed, which a redraw would otherwise overwrite. */
  resume(applied?: KubeObject): void {
    const presenter = PRESENTERS.find(
      ({ kind: { resource } }) =>
        resource.kind === applied?.kind && resource.apiVersion === applied.apiVersion,
    );
    if (presenter && applied) this.#subject = { presenter, object: applied };
    this.#screen.detach();
  }

  async catchUp(): Promise<void> {
    const { kube } = this.sandbox;
    const latest =
      this.#subject &&
      (await kube.find(this.#subject.presenter.kind.resource, this.#subject.object.metadata));
    if (this.#subject && latest)
      this.#screen.show(await viewOf(this.#subject.presenter, latest, kube), kube.now());
  }

  async showTimeline(): Promise<void> {
    if (!this.#subject) return;
    const connection = await Connection.connect({ address: this.sandbox.temporal.address });
    try {
      const handle = new Client({ connection }).workflow.getHandle(
        workflowIdOf(requestRefOf(this.#subject.presenter.kind, this.#subject.object)),
      );
      print([[], ...chartOf(spansOf(await handle.fetchHistory()), Date.now(), columnsOf(process.stdout))]);
    } finally {
      await connection.close();
    }
  }
}
