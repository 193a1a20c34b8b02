import { promisify } from 'node:util';
import { type handleUnaryCall, Server, ServerCredentials, status as Code } from '@grpc/grpc-js';
import { type RuntimeCalls, runtimeService } from '../../agent/cri-protocol.js';
import { messageOf } from '../../kube/errors.js';
import { CriError, type Runtime } from './runtime.js';

type Handlers = {
  [M in keyof RuntimeCalls]: handleUnaryCall<RuntimeCalls[M]['request'], RuntimeCalls[M]['response']>;
};

export async function serveCri(runtime: Runtime, endpoint: string): Promise<Server> {
  const handlers: Handlers = {
    Version: unary(() => ({ version: '0.1.0', runtimeName: 'containerd' })),
    ListContainers: unary((request) => runtime.list(request)),
    ContainerStatus: unary((request) => runtime.status(request)),
    ExecSync: unary((request) => runtime.exec(request)),
    StopContainer: unary((request) => runtime.stop(request)),
  };
  const server = new Server();
  server.addService(runtimeService, handlers);
  await promisify(server.bindAsync.bind(server))(endpoint, ServerCredentials.createInsecure());
  return server;
}

function unary<Request, Response>(
  answer: (request: Request) => Response | Promise<Response>,
): handleUnaryCall<Request, Response> {
  return ({ request }, respond) => {
    Promise.resolve(request)
      .then(answer)
      .then(
        (response) => respond(null, response),
        (error: unknown) =>
          respond({
            code: error instanceof CriError ? error.code : Code.INTERNAL,
            details: messageOf(error),
          }),
      );
  };
}
