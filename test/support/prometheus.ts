import { once } from 'node:events';
import { mkdtemp, rename, writeFile } from 'node:fs/promises';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';

export interface Prometheus {
  /** Where the sandbox's programs reach it. */
  url: string;
  scrape(groups: { targets: string[]; labels?: Record<string, string> }[]): Promise<void>;
  stop(): Promise<void>;
}

/** The machine's own `prometheus`, in the sandbox's network. */
export async function startPrometheus(sandbox: Sandbox): Promise<Prometheus> {
  const directory = await mkdtemp(join(sandbox.directory, 'prometheus-'));
  const [config, targets] = [join(directory, 'config.json'), join(directory, 'targets.json')];
  const job = { job_name: 'app', scrape_interval: '1s', file_sd_configs: [{ files: [targets] }] };
  await writeFile(config, JSON.stringify({ scrape_configs: [job] }));
  const server = sandbox.spawn('prometheus', 'prometheus', [
    `--config.file=${config}`,
    `--storage.tsdb.path=${join(directory, 'data')}`,
    '--web.listen-address=127.0.0.1:0',
    '--scrape.discovery-reload-interval=500ms',
  ]);
  const address = await waitFor('Prometheus to start', () => {
    if (server.output().includes('Server is ready'))
      return /"Listening on".* address=(\S+)/.exec(server.output())?.[1];
    throw new Error(server.output());
  });
  return {
    url: `http://${address}`,
    async scrape(groups) {
      await writeFile(`${targets}.new`, JSON.stringify(groups));
      await rename(`${targets}.new`, targets);
    },
    stop: () => server.stop('SIGKILL'),
  };
}

/** Gauges that a test sets and a real Prometheus scrapes, behind a proxy that can cut off some queries. */
export class Gauges {
  /** A query that holds one of these gets no answer. */
  readonly cutOff = new Set<string>();
  readonly queries: string[] = [];
  readonly #series = new Map<string, string>();
  readonly #server = http.createServer((request, response) => {
    this.#answer(request, response).catch(() => response.destroy());
  });

  private constructor(readonly prometheus: Prometheus) {}

  static async start(sandbox: Sandbox): Promise<Gauges> {
    const gauges = new Gauges(await startPrometheus(sandbox));
    await once(gauges.#server.listen(0, '127.0.0.1'), 'listening');
    await gauges.prometheus.scrape([{ targets: [new URL(gauges.url).host] }]);
    return gauges;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** Resolves once Prometheus has the value. `series` is as in `errors{app="web"}`. */
  async set(series: string, value: number | string): Promise<void> {
    this.#series.set(series, String(value));
    await waitFor(`${series} to be ${value}`, async () => {
      const answer = await fetch(`${this.prometheus.url}/api/v1/query?query=${encodeURIComponent(series)}`);
      return (await answer.text()).includes(`,"${value}"]`);
    });
  }

  async stop(): Promise<void> {
    this.#server.close().closeAllConnections();
    await this.prometheus.stop();
  }

  async #answer(request: http.IncomingMessage, response: http.ServerResponse) {
    if (request.url === '/metrics') {
      // A series with a timestamp of its own does not go stale when this busy process misses a scrape.
      response.end([...this.#series].map((entry) => `${entry.join(' ')} ${Date.now()}\n`).join(''));
      return;
    }
    const { method } = request;
    const url = new URL(request.url!, this.prometheus.url);
    const body = method === 'POST' ? new URLSearchParams(await text(request)) : undefined;
    const query = (body ?? url.searchParams).get('query') ?? '';
    if ([...this.cutOff].some((part) => query.includes(part))) throw new Error('cut off');
    this.queries.push(query);
    const answer = await fetch(url, { method, body });
    response.writeHead(answer.status).end(await answer.text());
  }
}
