import { matchChoice } from '../../api/core/annotations.js';
import { quoted } from '../core/pod-cause.js';

/** What a query's placeholders stand for. */
export interface QueryVariables {
  namespace: string;
  workload: string;
  revision: string;
  /** Only in a release with traffic. */
  canaryService?: string;
  stableService?: string;
}

const NAMES = ['namespace', 'workload', 'revision', 'canaryService', 'stableService'] as const;
// Both match what is not closed too, or they would read to the end again from each later opening.
const PLACEHOLDER = /\{\{(?!\{)([^{}]*)(\}\})?/g;
/** A comment, a string, a regex matcher, the start of a placeholder, or any other character but a space. */
const TOKEN = /#[^\r\n]*|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|`[^`]*`?|[=!]~|\{\{|\S/gs;

/** Fills in the placeholders, so that each matches its value and nothing else. It throws at a bad one. */
export function renderQuery(query: string, variables: QueryVariables): string {
  let followsRegexMatcher = false;
  return query.replace(TOKEN, (token) => {
    if (token.startsWith('#')) return token;
    if (token === '{{')
      throw new Error(
        'spec.query has a placeholder outside quotes; write it as in namespace="{{namespace}}"',
      );
    const rendered = token.includes('{{') ? filled(token, variables, followsRegexMatcher) : token;
    followsRegexMatcher = token === '=~' || token === '!~';
    return rendered;
  });
}

function filled(literal: string, variables: QueryVariables, isRegex: boolean): string {
  return literal.replace(PLACEHOLDER, (placeholder, typed: string, closing: string | undefined) => {
    const shown = quoted(placeholder).slice(0, 80);
    if (!closing) throw new Error(`spec.query has a placeholder with no closing }}: ${shown}`);
    const name = matchChoice(NAMES, typed.trim().replace(/^\./, ''));
    if (!name) {
      const known = NAMES.map((each) => `{{${each}}}`).join(', ');
      throw new Error(`spec.query has the placeholder ${shown}; expected ${known}`);
    }
    const text = variables[name];
    if (text === undefined)
      throw new Error(`spec.query has the placeholder ${shown}, which only a release with traffic fills`);
    const value = isRegex ? text.replace(/[\\.+*?()|[\]{}^$]/g, '\\$&') : text;
    return escaped(value, literal.charAt(0));
  });
}

function escaped(value: string, quote: string): string {
  if (quote !== '`')
    return value.replaceAll('\\', '\\\\').replaceAll(quote, `\\${quote}`).replaceAll('\n', '\\n');
  if (value.includes(quote))
    throw new Error('spec.query has a placeholder in backticks that cannot hold its value');
  return value;
}

/** To try a query before any request needs it. */
export function exampleIn(namespace = ''): QueryVariables {
  return {
    namespace,
    workload: 'example',
    revision: 'example',
    canaryService: 'example',
    stableService: 'example',
  };
}
