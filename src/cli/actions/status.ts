import { batchReleases } from '../../api/batch-release/wire.js';
import { readState } from '../../domain/batch-release/status.js';
import { type Delivery, findDelivery, namesWorkload } from '../delivery.js';
import { ExitCode } from '../exit-code.js';
import { deliveryView } from '../follow-delivery.js';
import { follow, type FollowOptions, patience } from '../follow.js';
import { findRequest, parseReference, type Reference } from '../references.js';
import { Session } from '../session.js';
import { printData } from '../terminal/data.js';
import { layOut } from '../terminal/screen.js';
import { columnsOf, print } from '../terminal/text.js';
import { viewOf } from '../views/index.js';
import { policyView } from '../views/release-policy.js';
import { waitForTemplate } from './wait.js';

interface StatusOptions extends FollowOptions {
  watch?: boolean;
}

export async function status(words: string[], options: StatusOptions): Promise<number> {
  const reference = parseReference(words);
  const session = await Session.open(options);
  const subject = await findSubject(session, reference, options);
  const isDelivery = !Array.isArray(subject);
  if (options.watch)
    return isDelivery
      ? waitForTemplate(session, subject, options)
      : follow(session, ...subject, options, patience(options));

  const view = await (isDelivery ? deliveryView(session.kube, subject) : viewOf(...subject, session.kube));
  if (options.output) printData(view, options.output);
  else print(layOut(view, session.kube.now(), columnsOf(process.stdout) - 1));
  return ExitCode.done;
}

type Request = Awaited<ReturnType<typeof findRequest>>;

/** A workload's last request says nothing of a template that was applied since, so then it stands for that template. */
async function findSubject(
  session: Session,
  reference: Reference,
  { watch }: StatusOptions,
): Promise<Delivery | Request> {
  const finding = findRequest(session, reference, watch ? 'follow' : undefined);
  const request = await finding.catch(() => undefined);
  const isForTemplate = namesWorkload(reference) || (watch && request?.[0] === policyView);
  const delivery = isForTemplate ? await findDelivery(session, reference).catch(() => undefined) : undefined;
  if (!delivery) return finding;
  const { workload, policy, release } = delivery;
  if (!request) return (policy ?? watch) ? delivery : finding;

  const [{ kind }, object] = request;
  const isPending = workload.formerRevision !== undefined || !workload.hasCurrentStatus;
  if (kind.resource !== batchReleases && request[0] !== policyView) {
    const isOpen = !kind.summarise(object).outcome;
    return isPending && !isOpen ? delivery : request;
  }
  // One that waits for a template has none to answer for yet.
  if (release && !policy && !(watch && (isPending || readState(release).phase !== 'Preparing')))
    return request;
  return (policy ?? watch ?? isPending) ? delivery : request;
}
