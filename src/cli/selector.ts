import type { LabelSelector } from '../api/core/meta.js';
import { isLabelKey, isLabelValue } from '../api/core/names.js';
import { invalid } from './options.js';

type Requirement = NonNullable<LabelSelector['matchExpressions']>[number];

const OPERATORS = new Map([
  ['=', 'In'],
  ['==', 'In'],
  ['!=', 'NotIn'],
  ['in', 'In'],
  ['notin', 'NotIn'],
]);

/** As kubectl's `-l` takes it. */
export function labelSelector(text: string): LabelSelector {
  const terms: string[] = [];
  for (const part of text.split(',')) {
    const last = terms.at(-1);
    const isInSet = last?.includes('(') && !last.includes(')');
    terms.push(isInSet ? `${terms.pop() ?? ''},${part}` : part);
  }
  return { matchExpressions: text.trim() ? terms.map((term) => requirementOf(term.trim())) : [] };
}

function requirementOf(term: string): Requirement {
  const requirement = parse(term);
  return requirement && isLabelKey(requirement.key) && (requirement.values ?? []).every(isLabelValue)
    ? requirement
    : invalid(
        `${JSON.stringify(term)} is none of key=value, key!=value, key in (a,b), key notin (a,b), key and !key.`,
      );
}

function parse(term: string): Requirement | undefined {
  if (term.startsWith('!')) return { key: term.slice(1).trim(), operator: 'DoesNotExist' };
  const [key = ''] = term.split(/[\s=!]/, 1);
  const rest = term.slice(key.length).trim();
  if (!rest) return { key, operator: 'Exists' };
  const [, sign, value = ''] = /^(==|!=|=)(.*)$/.exec(rest) ?? [];
  const [, word = '', set = ''] = /^(in|notin) *\((.*)\)$/.exec(rest) ?? [];
  const operator = OPERATORS.get(sign ?? word);
  const values = (sign ? [value] : set.split(',')).map((each) => each.trim());
  return operator ? { key, operator, values } : undefined;
}
