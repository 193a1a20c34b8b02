import { type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { isRecord, parseJson } from '../../api/core/annotations.js';
import type { Call } from '../../domain/ops-request/operations/operation.js';
import type { Answer } from '../../domain/ops-request/steps/context.js';
import { messageOf } from '../../kube/errors.js';

const CONNECT_TIMEOUT_MS = 5000;
const MAX_DETAIL_LENGTH = 300;

/** One after another, for as long as each is accepted. */
export async function callAgents(requests: Call['requests'], timeoutMs: number): Promise<Answer> {
  const until = Date.now() + timeoutMs;
  for (const each of requests) {
    const answer = await callAgent(each, until - Date.now());
    if (answer.result !== 'accepted') return answer;
  }
  return { result: 'accepted' };
}

/** One action on the agent beside a database. It blocks until the action's script has ended. */
async function callAgent({ host, port, body }: Call['requests'][number], timeoutMs: number): Promise<Answer> {
  const connection = { isOpen: false };
  const call = request({ host, port, method: 'POST', path: '/v1.0/action', agent: false });
  const giveUp = (why: string, ms: number): NodeJS.Timeout =>
    setTimeout(() => call.destroy(new Error(why)), ms);
  const [connecting, answering] = [
    giveUp('no connection', CONNECT_TIMEOUT_MS),
    giveUp('no answer', timeoutMs),
  ];
  call.on('socket', (socket) =>
    socket.once('connect', () => {
      connection.isOpen = true;
      clearTimeout(connecting);
    }),
  );
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      call.on('response', resolve).on('error', reject).setHeader('content-type', 'application/json');
      call.end(JSON.stringify(body));
    });
    return readAnswer(response.statusCode ?? 0, await text(response));
  } catch (error) {
    return { result: connection.isOpen ? 'unknown' : 'refused', detail: messageOf(error) };
  } finally {
    clearTimeout(connecting);
    clearTimeout(answering);
  }
}

/** The script's output is left out: it is the database's business, and may hold secrets. */
function readAnswer(code: number, body: string): Answer {
  const reply = body === '' ? {} : parseJson(body);
  if (isRecord(reply) && typeof reply.error === 'string' && reply.error !== '') {
    const message = typeof reply.message === 'string' ? reply.message : '';
    return { result: 'refused', detail: `${reply.error}: ${message}`.slice(0, MAX_DETAIL_LENGTH) };
  }
  return code === 200 && isRecord(reply)
    ? { result: 'accepted' }
    : { result: 'unknown', detail: `HTTP ${code}` };
}
