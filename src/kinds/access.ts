/** An RBAC rule. */
export interface Rule {
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  verbs: string[];
  /** It is for what is in no namespace. With `--namespaces`, the other rules hold only in those. */
  scope?: 'Cluster';
}

/** Each argument is a list, separated by spaces. */
export function allow(verbs: string, resources: string, groups = ''): Rule {
  return { apiGroups: groups.split(' '), resources: resources.split(' '), verbs: verbs.split(' ') };
}

export function allowClusterWide(verbs: string, resources: string, groups = '', names?: string): Rule {
  return { ...allow(verbs, resources, groups), resourceNames: names?.split(' '), scope: 'Cluster' };
}

/** The chart's roles for people. The first three aggregate to Kubernetes' own, and the others are bound to nobody. */
export const ROLES = ['view', 'edit', 'admin', 'approver', 'overrider', 'runner'] as const;

export type UserRights = Partial<Record<(typeof ROLES)[number], Rule[]>>;

export const READ = 'get list watch';
export const WRITE = 'create update patch delete deletecollection';

/** An admission policy. */
export interface Policy {
  name: string;
  type: 'validating' | 'mutating';
  /** In the chart's `policies` folder, without `.yaml`. */
  file: string;
  /** The value under `policies` that enables it. */
  value: string;
  /** It serves only an operator that routes traffic. */
  needsTraffic?: true;
  /** Some requests are refused without it, so the operator may read it and the sandbox installs it. */
  isRequired?: true;
  /** What holds without it. */
  loss: string;
}

export const ADMISSION = 'admissionregistration.k8s.io';

/** To tell whether these validating policies were in force when an object was created. */
export function allowReadingPolicies(names: string): Rule {
  return allowClusterWide(
    'get',
    'validatingadmissionpolicies validatingadmissionpolicybindings',
    ADMISSION,
    names,
  );
}

const AUTHOR = { name: 'sandglass-requested-by', value: 'requestedBy' };

export const COMMON_RIGHTS = [
  // Its UID is the default cluster ID.
  allowClusterWide('get', 'namespaces', '', 'kube-system'),
  // It lists them to pass on why something waits.
  allow('create list', 'events'),
  // No such resource exists. Our admission policies know the operator by this right.
  allowClusterWide('admit', 'requests', 'sandglass.dev'),
  allowReadingPolicies(AUTHOR.name),
];

/** With `--namespaces`. Kubernetes keeps the Events of a cluster-scoped object in `default`. */
export const OUTSIDE_RIGHTS = [allow('create', 'events')];

/** With receivers, since a Namespace may subscribe. A Role grants this for the Namespace that it is in. */
export const NOTIFICATION_RIGHTS = [allow('get', 'namespaces')];

const LOG = { name: 'sandglass-action-log', value: 'requestedBy' };

export const AUTHOR_PROOF: Policy = {
  ...AUTHOR,
  type: 'validating',
  file: 'requested-by',
  loss: "a request's author is not proved",
};
export const LOG_PROOF: Policy = {
  ...LOG,
  type: 'validating',
  file: 'action-log',
  loss: 'who has steered a request is not proved',
};
export const TEMPLATE_STAMP: Policy = {
  name: 'sandglass-changed-by',
  type: 'mutating',
  file: 'changed-by-stamp',
  value: 'requestedBy',
  loss: "a policy's release names a field manager, and not a person",
};

export const COMMON_POLICIES: Policy[] = [
  AUTHOR_PROOF,
  {
    ...AUTHOR,
    type: 'mutating',
    file: 'requested-by-stamp',
    loss: 'only the command line names the author of a request',
  },
  LOG_PROOF,
  {
    ...LOG,
    type: 'mutating',
    file: 'action-log-stamp',
    loss: 'only the command line logs who steers a request',
  },
];
