import type { ImageNamespace } from '../../src/api/image-namespace/wire.js';
import type { SandboxProcess } from '../../src/sandbox/sandbox.js';
import type { ApiProxy, ApiRequest, Write } from '../support/api-proxy.js';
import { SAME_REPLICA } from '../support/fixture.js';
import type { RequestRun } from '../support/time-skipping.js';
import { PROJECT_A, PROJECT_B, Projects, runOf, UNSERVED } from './projects.js';

/** One of the two servers, with the built operator behind a proxy. */
export class Installation extends Projects {
  proxy!: ApiProxy;
  /** For `--registry-kubeconfig`. */
  registryProxy!: ApiProxy;
  operator?: SandboxProcess;

  async open(): Promise<void> {
    const { fixture } = this;
    for (const project of [PROJECT_A, PROJECT_B, UNSERVED]) await fixture.sandbox.createNamespace(project);
    [this.proxy, this.registryProxy] = await Promise.all([fixture.startProxy(), fixture.startProxy()]);
    await this.startOperator();
  }

  async startOperator(...more: string[]): Promise<void> {
    const args = [
      ...['--kinds', 'ImageNamespace', '--namespaces', `${PROJECT_A},${PROJECT_B}`],
      ...['--installation', 'image-namespace', ...SAME_REPLICA, '--lease-duration', '5s', ...more],
    ];
    this.operator = await this.fixture.startOperator({ args, env: { KUBECONFIG: this.proxy.kubeconfig } });
  }

  async killOperator(): Promise<void> {
    await this.operator?.stop('SIGKILL');
  }

  run(object: ImageNamespace): RequestRun {
    return runOf(this.fixture.temporal, object);
  }

  /** The operator's writes to the object and its registry namespace, oldest first. */
  writesTo({ metadata: { name } }: ImageNamespace, record?: string): Write[] {
    return [...this.proxy.writes, ...this.registryProxy.writes]
      .filter(({ path }) => path.includes('.tkestack.io/'))
      .filter(
        (write) =>
          isCreationOf(name, write) || write.path.split('/').some((part) => [name, record].includes(part)),
      )
      .sort((a, b) => a.at - b.at);
  }

  phasesWritten(object: ImageNamespace): (string | undefined)[] {
    return this.writesTo(object)
      .filter(({ path }) => path.endsWith('/status'))
      .map(({ body }) => (JSON.parse(body) as ImageNamespace).status?.phase);
  }

  /** Fails the requests that `matches` picks. Returns those failed so far, and the way to stop. */
  fail(code: number, matches: (request: ApiRequest) => boolean): { failed: ApiRequest[]; end: () => void } {
    const failed: ApiRequest[] = [];
    const fault = (request: ApiRequest) => {
      if (!matches(request)) return undefined;
      failed.push(request);
      return code;
    };
    this.proxy.faults.add(fault);
    return { failed, end: () => this.proxy.faults.delete(fault) };
  }
}

export function isToRegistry({ path }: ApiRequest): boolean {
  return path.startsWith('/apis/registry.tkestack.io/');
}

export function isCreationOf(name: string, request: ApiRequest): boolean {
  return request.method === 'POST' && isToRegistry(request) && request.body.includes(`"name":"${name}"`);
}
