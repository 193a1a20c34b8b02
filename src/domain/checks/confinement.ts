import type { PrometheusSettings } from '../../api/settings.js';
import { quoted } from '../core/pod-cause.js';
import { type QueryVariables, renderQuery } from './query.js';
import { type Selector, selectorsOf } from './selectors.js';

/**
 * The query to send. It throws if that could read another namespace's series, whose values would show in a status.
 * Adding the missing matcher instead could leave a selector with no errors to count, and so pass a bad version.
 */
export function confinedQuery(
  template: string,
  variables: QueryVariables,
  settings: PrometheusSettings,
): string {
  const query = renderQuery(template, variables);
  const { namespaceLabel = 'namespace', sharedMetrics = [], unconfinedNamespaces = [] } = settings;
  const hasProxy = Boolean(settings.namespaceParameter ?? settings.namespaceHeader);
  if (hasProxy || unconfinedNamespaces.includes(variables.namespace)) return query;

  // A series must satisfy every matcher of a selector, so one that confines it is enough.
  const isConfined = ({ equalities }: Selector): boolean =>
    equalities.some(([label, value]) =>
      label === '__name__'
        ? sharedMetrics.includes(value)
        : label === namespaceLabel && value === variables.namespace,
    );
  // We judge what is sent, and show what its author wrote.
  const stray = selectorsOf(query).findIndex((selector) => !isConfined(selector));
  if (stray < 0) return query;
  const written = quoted(selectorsOf(template)[stray]?.text ?? '');
  const label = namespaceLabel.includes('.') ? `"${namespaceLabel}"` : namespaceLabel;
  throw new Error(`spec.query has the selector ${written}, which needs ${label}="{{namespace}}"`);
}
