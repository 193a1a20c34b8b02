import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';

// A database for the real KubeBlocks that is only busybox. Its state is a folder of the host, which every pod mounts.

const apiVersion = 'apps.kubeblocks.io/v1';
const annotations = { 'kubeblocks.io/crd-api-version': apiVersion };

/** It listens, and so turns ready, once it is not held. */
const SERVE = `
trap 'exit 0' TERM
while [ -e "/state/hold.$NAMESPACE.$POD" ]; do sleep 0.2; done
httpd -f -p 80 &
wait
`;

const PRINT_ROLE = `
[ -e "/state/follow.$NAMESPACE.$POD" ] && printf follower && exit
leader=\${POD%-*}-0
read -r leader 2>/dev/null <"/state/leader.$NAMESPACE.\${POD%-*}"
if [ "$leader" = "$POD" ]; then printf leader; else printf follower; fi
`;

/** Logs each call as a YAML document. With no candidate, pods 0 and 1 take turns. */
const SWITCH_OVER = `
workload=\${POD%-*}
{ echo ---; env | sed -n 's/^\\(KB_SWITCHOVER_[A-Z_]*\\)=/\\1: /p'; } >>"/state/calls.$NAMESPACE.\${workload%-*}"
[ "$KB_SWITCHOVER_ROLE" = leader ] || exit 0
other=$workload-0
[ "$KB_SWITCHOVER_CURRENT_NAME" = "$other" ] && other=$workload-1
echo "\${KB_SWITCHOVER_CANDIDATE_NAME:-$other}" >"/state/next.$NAMESPACE.$workload"
mv "/state/next.$NAMESPACE.$workload" "/state/leader.$NAMESPACE.$workload"
`;

export interface Database {
  /** The definitions that `Backend` describes, and `bare`, whose pods are ready at once and cannot be held. */
  manifests: object[];
  hold: (namespace: string, pod: string) => Promise<void>;
  release: (namespace: string, pod: string) => Promise<void>;
  /** While it is held, the pod says that it follows, so that a switchover to it does not end. */
  holdRole: (namespace: string, pod: string, isHeld: boolean) => Promise<void>;
  switchoverCalls: (namespace: string, cluster: string) => Promise<Record<string, string>[]>;
}

/** Makes the folder. */
export async function holdsIn(state: string): Promise<Pick<Database, 'hold' | 'release'>> {
  await mkdir(state);
  return {
    hold: (namespace, pod) => writeFile(join(state, `hold.${namespace}.${pod}`), ''),
    release: (namespace, pod) => rm(join(state, `hold.${namespace}.${pod}`), { force: true }),
  };
}

export async function busyboxDatabase(state: string, agentProgram: string): Promise<Database> {
  return {
    ...(await holdsIn(state)),
    manifests: manifestsFor(state, agentProgram),
    holdRole(namespace, pod, isHeld) {
      const file = join(state, `follow.${namespace}.${pod}`);
      return isHeld ? writeFile(file, '') : rm(file, { force: true });
    },
    async switchoverCalls(namespace, cluster) {
      const log = await readFile(join(state, `calls.${namespace}.${cluster}`), {
        encoding: 'utf8',
        flag: 'a+',
      });
      return parseAllDocuments(log).map((call) => call.toJS() as Record<string, string>);
    },
  };
}

const env = Object.entries({ POD: 'metadata.name', NAMESPACE: 'metadata.namespace' }).map(
  ([name, fieldPath]) => ({ name, valueFrom: { fieldRef: { fieldPath } } }),
);
const bare = { name: 'app', image: 'busybox:1.36' };

/** It needs the state folder as the volume `state`. */
export const HOLDABLE_APP = {
  ...bare,
  env,
  command: ['sh', '-c', SERVE],
  readinessProbe: { tcpSocket: { port: 80 }, periodSeconds: 1 },
  volumeMounts: [{ name: 'state', mountPath: '/state' }],
};

function manifestsFor(state: string, agentProgram: string): object[] {
  const app = {
    ...HOLDABLE_APP,
    // The agent's container gets these mounts too, so any busybox serves as KubeBlocks' tools image.
    volumeMounts: [
      ...HOLDABLE_APP.volumeMounts,
      { name: 'agent', mountPath: '/bin/kbagent', readOnly: true },
    ],
  };
  const volumes = [
    { name: 'state', hostPath: { path: state } },
    { name: 'agent', hostPath: { path: agentProgram } },
  ];
  const runtime = { containers: [app], volumes };
  const action = (script: string) => ({ exec: { container: 'app', env, command: ['sh', '-c', script] } });
  const releases = ['1.36', '1.37'].map((tag) => ({
    name: `${tag}.0`,
    serviceVersion: `${tag}.0`,
    images: { app: `busybox:${tag}` },
  }));

  return [
    definition('bare', { runtime: { containers: [bare] } }),
    definition('plain', { runtime }),
    definition('replicated', {
      runtime,
      roles: [
        { name: 'leader', updatePriority: 2 },
        { name: 'follower', updatePriority: 1 },
      ],
      lifecycleActions: {
        roleProbe: { ...action(PRINT_ROLE), periodSeconds: 1 },
        switchover: action(SWITCH_OVER),
      },
    }),
    {
      apiVersion,
      kind: 'ComponentVersion',
      metadata: { name: 'busybox', annotations },
      spec: {
        compatibilityRules: [
          { compDefs: ['plain', 'replicated'], releases: releases.map(({ name }) => name) },
        ],
        releases,
      },
    },
  ];
}

function definition(name: string, spec: object): object {
  return {
    apiVersion,
    kind: 'ComponentDefinition',
    metadata: { name, annotations },
    spec: {
      serviceVersion: '1.36.0',
      replicasLimit: { minReplicas: 1, maxReplicas: 8 },
      services: [{ name: 'default', spec: { ports: [{ name: 'http', port: 80 }] } }],
      ...spec,
    },
  };
}
