import { standInOn } from '../ops-request/fixture/stand-in.js';
import { simulatedCluster } from '../support/cluster.js';
import { kruiseStandInOn } from '../support/kruise.js';
import { compare, OF_THE_SANDBOX } from './compare.js';
import { KRUISE } from './recordings/kruise.js';
import { KUBEBLOCKS } from './recordings/kubeblocks.js';

compare(KUBEBLOCKS, OF_THE_SANDBOX, async (namespace) => standInOn(await simulatedCluster(), [namespace]));

compare(KRUISE, /: status.daemonSetHash/, async () => {
  const sandbox = await simulatedCluster();
  return { sandbox, ...(await kruiseStandInOn(sandbox)) };
});
