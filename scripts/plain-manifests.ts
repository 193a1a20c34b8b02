import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Document, isScalar, parseAllDocuments, visit } from 'yaml';
import { ROLES } from '../src/kinds/access.js';
import { findProgram } from '../src/sandbox/programs/find.js';
import { packageFile, SYSTEM_NAMESPACE } from '../src/sandbox/sandglass.js';
import { choicesOf } from './chart-files.js';

interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; labels?: Record<string, string> };
  spec?: { template?: { spec: { containers: { env?: { name: string }[]; envFrom?: object[] }[] } } };
}

const HEADER = '# Rendered from the chart by `npm run manifests`. Do not edit it.';

/** The Secret may name any kind, so they have the rights of all. */
const VALUES = [
  'temporal.address=in-the-secret:7233',
  `kubeblocks.dialects={${choicesOf('--kubeblocks').join()}}`,
  'kubeblocks.allowTasks=true',
  `openshift.kinds={${choicesOf('--openshift').join()}}`,
  'traffic.enabled=true',
  'crds.apply=false',
];

/** They tell of a Helm release. Nor could the selectors of an existing installation take a new label. */
const RELEASE_LABELS = ['instance', 'managed-by', 'version'].map((name) => `app.kubernetes.io/${name}`);

const NAMESPACE: Manifest = {
  apiVersion: 'v1',
  kind: 'Namespace',
  // The agent mounts the socket of its node's container runtime.
  metadata: { name: SYSTEM_NAMESPACE, labels: { 'pod-security.kubernetes.io/enforce': 'privileged' } },
};

/** The text of each file in `deploy` that comes from the chart. */
export async function plainManifests(): Promise<Record<string, string>> {
  const [current, older] = await Promise.all([render('1.36.0'), render('1.34.0')]);
  const files = new Map<string, string[]>();
  for (const manifest of [NAMESPACE, ...current, ...older.filter(isMutating)]) {
    if (manifest.kind === 'Deployment') takeSettingsFromSecret(manifest);
    const file = fileOf(manifest);
    files.set(file, [...(files.get(file) ?? []), toYaml(manifest)]);
  }
  return Object.fromEntries([...files].map(([file, texts]) => [file, `${HEADER}\n${texts.join('---\n')}`]));
}

async function render(kubeVersion: string): Promise<Manifest[]> {
  const { stdout } = await promisify(execFile)(await findProgram('helm'), [
    ...['template', 'sandglass', packageFile('deploy/chart')],
    ...[`--namespace=${SYSTEM_NAMESPACE}`, `--kube-version=${kubeVersion}`],
    ...VALUES.map((value) => `--set=${value}`),
  ]);
  const reviver = (key: unknown, value: unknown): unknown =>
    value === null || RELEASE_LABELS.includes(String(key)) ? undefined : value;
  return parseAllDocuments(stdout).flatMap((each) => (each.toJS({ reviver }) as Manifest | undefined) ?? []);
}

function isMutating({ kind }: Manifest): boolean {
  return kind.startsWith('MutatingAdmissionPolicy');
}

function fileOf(manifest: Manifest): string {
  const { apiVersion, kind, metadata } = manifest;
  if (isMutating(manifest)) return `mutating-${apiVersion.split('/')[1] ?? ''}.yaml`;
  if (kind.startsWith('ValidatingAdmissionPolicy')) return 'validating.yaml';
  if (metadata.name.endsWith('-tasks')) return 'rbac-tasks.yaml';
  if (metadata.name.endsWith('-traffic')) return 'rbac-traffic.yaml';
  if ([...ROLES, 'admission-reader'].some((role) => metadata.name.endsWith(`-${role}`))) return 'roles.yaml';
  if (/^(Namespace|ServiceAccount|(Cluster)?Role(Binding)?)$/.test(kind)) return 'rbac.yaml';
  return `${metadata.name.replace('sandglass-', '')}.yaml`;
}

/** The chart's settings go, since each would override the Secret's. A replica's name must be its own. */
function takeSettingsFromSecret({ spec }: Manifest): void {
  for (const container of spec?.template?.spec.containers ?? []) {
    container.env = container.env?.filter(({ name }) =>
      ['NODE_OPTIONS', 'SANDGLASS_REPLICA_NAME'].includes(name),
    );
    container.envFrom = [{ secretRef: { name: 'sandglass' } }];
  }
}

function toYaml(manifest: Manifest): string {
  // Version 1.1, as kubectl reads it.
  const document = new Document(manifest, { version: '1.1' });
  visit(document, { Seq: (_, list) => void (list.flow = list.items.every(isScalar)) });
  return document.toString({ lineWidth: 110, singleQuote: true, flowCollectionPadding: false });
}
