import { startLegacyStandIn } from '../ops-request/legacy/stand-in/index.js';
import { compare, OF_THE_SANDBOX } from './compare.js';
import { KUBEBLOCKS_LEGACY } from './recordings/kubeblocks-legacy.js';

// A StatefulSet's status is Kubernetes' own.
compare(KUBEBLOCKS_LEGACY, new RegExp(`${OF_THE_SANDBOX.source}|StatefulSet .*: status`), startLegacyStandIn);
