import { readFileSync } from 'node:fs';
import type { Option } from 'commander';
import { type PrometheusSettings, TENANT_HEADER } from '../api/settings.js';
import { dnsLabel, httpUrl, invalid, listOf, matching, setting } from './options.js';

export type PrometheusOptions = {
  [Key in keyof PrometheusSettings as `prometheus${Capitalize<Key>}`]: PrometheusSettings[Key];
};

const token = matching(/^[\w-]+$/, 'Expected letters, digits, dashes and underscores.');
const tenant = matching(/^[!-~]+$/, 'Expected the ID of a tenant, in ASCII with no spaces.');
const label = matching(/^[a-z_][\w.]*$/i, 'Expected the name of a label, such as exported_namespace.');
const metric = matching(/^[a-z_:][\w:.]*$/i, 'Expected whole names of metrics, and no patterns.');

export function prometheusOptions(): Option[] {
  return [
    setting('--prometheus-url <url>', 'the server that MetricChecks ask', httpUrl),
    setting('--prometheus-token-file <path>', 'holds a bearer token, and may change', readable),
    setting('--prometheus-ca-file <path>', "the authority of the server's certificate", readable),
    setting('--prometheus-tenant <id>', `the ${TENANT_HEADER} for Mimir or Cortex`, tenant),
    setting('--prometheus-namespaces <a,b>', 'only their checks may ask', listOf(dnsLabel)),
    setting('--prometheus-namespace-label <name>', "holds a series' namespace; default: namespace", label),
    setting('--prometheus-unconfined-namespaces <a,b>', 'their checks may read any series', listOf(dnsLabel)),
    setting('--prometheus-shared-metrics <a,b>', 'any check may read all of their series', listOf(metric)),
    setting(
      '--prometheus-namespace-parameter <name>',
      "tells the check's namespace to a proxy, which then confines it",
      token,
    ),
    setting('--prometheus-namespace-header <name>', 'the same, as a header', token),
  ];
}

export function prometheusSettings(options: PrometheusOptions): PrometheusSettings {
  if (
    options.prometheusTenant &&
    options.prometheusNamespaceHeader?.toLowerCase() === TENANT_HEADER.toLowerCase()
  )
    throw new Error(
      `--prometheus-tenant and --prometheus-namespace-header both set ${TENANT_HEADER}; keep one`,
    );
  return {
    url: options.prometheusUrl,
    tokenFile: options.prometheusTokenFile,
    caFile: options.prometheusCaFile,
    tenant: options.prometheusTenant,
    namespaces: options.prometheusNamespaces,
    namespaceLabel: options.prometheusNamespaceLabel,
    unconfinedNamespaces: options.prometheusUnconfinedNamespaces,
    sharedMetrics: options.prometheusSharedMetrics,
    namespaceParameter: options.prometheusNamespaceParameter,
    namespaceHeader: options.prometheusNamespaceHeader,
  };
}

function readable(path: string): string {
  try {
    readFileSync(path);
    return path;
  } catch {
    return invalid('Expected a file that can be read.');
  }
}
