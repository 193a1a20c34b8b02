import { Client, Connection } from '@temporalio/client';
import type { KubeObject } from '../../api/core/meta.js';
import { requestRefOf, workflowIdOf } from '../../api/request.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { chartOf } from '../temporal/chart.js';
import { spansOf } from '../temporal/spans.js';
import { Screen } from '../terminal/screen.js';
import { columnsOf, print } from '../terminal/text.js';
import { KIND_VIEWS, viewOf } from '../views/index.js';
import type { KindView } from '../views/view.js';

/** Shows an example's latest request as `sandglass status --watch` and `sandglass timeline` do. */
export class Narrator {
  #request?: { kindView: KindView; object: KubeObject };
  readonly #screen: Screen;

  constructor(
    private readonly sandbox: Sandbox,
    beforeWriting: () => void,
  ) {
    this.#screen = new Screen(process.stdout, beforeWriting);
  }

  /** Call after anything else has been printed, which a redraw would otherwise overwrite. */
  resume(applied?: KubeObject): void {
    const kindView = KIND_VIEWS.find(
      ({ kind: { resource } }) =>
        resource.kind === applied?.kind && resource.apiVersion === applied.apiVersion,
    );
    if (kindView && applied) this.#request = { kindView, object: applied };
    this.#screen.detach();
  }

  async catchUp(): Promise<void> {
    const { kube } = this.sandbox;
    const latest =
      this.#request && (await kube.find(this.#request.kindView.kind.resource, this.#request.object.metadata));
    if (this.#request && latest)
      this.#screen.show(await viewOf(this.#request.kindView, latest, kube), kube.now());
  }

  async showTimeline(): Promise<void> {
    if (!this.#request) return;
    const connection = await Connection.connect({ address: this.sandbox.temporal.address });
    try {
      const handle = new Client({ connection }).workflow.getHandle(
        workflowIdOf(requestRefOf(this.#request.kindView.kind, this.#request.object)),
      );
      print([[], ...chartOf(spansOf(await handle.fetchHistory()), Date.now(), columnsOf(process.stdout))]);
    } finally {
      await connection.close();
    }
  }
}
