import type { HttpRequest, Transport } from './transport.js';

/** Sends the requests for one API group to a server of its own. */
export function splitTransport(main: Transport, group: string, other: Transport): Transport {
  const transportOf = ({ path }: HttpRequest): Transport =>
    path.startsWith(`/apis/${group}/`) ? other : main;
  return {
    json: (request) => transportOf(request).json(request),
    lines: (request, onOpen, onLine) => transportOf(request).lines(request, onOpen, onLine),
    now: () => main.now(),
    close(): void {
      main.close();
      other.close();
    },
  };
}
