export type Program =
  | 'etcd'
  | 'helm'
  | 'kube-apiserver'
  | 'kube-controller-manager'
  | 'kube-scheduler'
  | 'kubelet'
  | 'kubectl'
  | 'temporal'
  | 'traefik';

/** One file of a maker's release. */
export interface Download {
  url: string;
  /** Holds the file's SHA-256: alone, or in the format of `sha256sum`. */
  checksumUrl: string;
  /** The program's path inside the file, where that is a tar archive. */
  member?: string;
}

/** Programs that are installed together. */
export interface Package {
  /** Its name on conda-forge. */
  name: string;
  version: string;
  programs: Program[];
  /** Its formula on Homebrew, for a Mac, where conda-forge may not have it. */
  formula?: string;
  /** The maker's release for Linux on `arch`, as Go names it. */
  release(arch: string): Download[];
}

const KUBERNETES = '1.34.3';
const ETCD = '3.4.16';
const HELM = '4.2.0';
const TEMPORAL = '1.7.0';
const TRAEFIK = '3.7.1';

function kubernetes(name: string, programs: Program[]): Package {
  return {
    name,
    version: KUBERNETES,
    programs,
    release: (arch) =>
      programs.map((program) => {
        const url = `https://dl.k8s.io/release/v${KUBERNETES}/bin/linux/${arch}/${program}`;
        return { url, checksumUrl: `${url}.sha256` };
      }),
  };
}

export const PACKAGES: Package[] = [
  kubernetes('kubernetes-server', ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubelet']),
  kubernetes('kubernetes-client', ['kubectl']),
  {
    name: 'etcd',
    version: ETCD,
    programs: ['etcd'],
    formula: 'etcd',
    release(arch): Download[] {
      const base = `https://github.com/etcd-io/etcd/releases/download/v${ETCD}`;
      const folder = `etcd-v${ETCD}-linux-${arch}`;
      return [
        { url: `${base}/${folder}.tar.gz`, checksumUrl: `${base}/SHA256SUMS`, member: `${folder}/etcd` },
      ];
    },
  },
  {
    name: 'kubernetes-helm',
    version: HELM,
    programs: ['helm'],
    formula: 'helm',
    release(arch): Download[] {
      const url = `https://get.helm.sh/helm-v${HELM}-linux-${arch}.tar.gz`;
      return [{ url, checksumUrl: `${url}.sha256sum`, member: `linux-${arch}/helm` }];
    },
  },
  {
    name: 'temporalio-cli',
    version: TEMPORAL,
    programs: ['temporal'],
    formula: 'temporal',
    release(arch): Download[] {
      const base = `https://github.com/temporalio/cli/releases/download/v${TEMPORAL}`;
      const url = `${base}/temporal_cli_${TEMPORAL}_linux_${arch}.tar.gz`;
      return [{ url, checksumUrl: `${base}/checksums.txt`, member: 'temporal' }];
    },
  },
  {
    name: 'traefik',
    version: TRAEFIK,
    programs: ['traefik'],
    formula: 'traefik',
    release(arch): Download[] {
      const base = `https://github.com/traefik/traefik/releases/download/v${TRAEFIK}/traefik_v${TRAEFIK}`;
      return [
        { url: `${base}_linux_${arch}.tar.gz`, checksumUrl: `${base}_checksums.txt`, member: 'traefik' },
      ];
    },
  },
];

/** This machine's architecture, as Go and container images name it. */
export function goArch(): string {
  return process.arch === 'x64' ? 'amd64' : process.arch;
}
