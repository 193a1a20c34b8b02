import { parser } from '@prometheus-io/lezer-promql';
import { quoted } from '../core/pod-cause.js';

export interface Selector {
  text: string;
  /** Its `=` matchers, with the metric as `__name__`. Escapes in them stay as they were written. */
  equalities: [label: string, value: string][];
}

type Tree = ReturnType<typeof parser.parse>;
type Node = Tree['topNode'];

/** Far short of the depth from which the parser leaves nodes out of its tree. */
const MAX_DEPTH = 250;
const CLOSED_STRING = /^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)$/;

// Mending a query can take the parser long, and what it mends is not what a server would run.
const strictParser = parser.configure({ strict: true });

/** Every selector of a query, in order. It throws if a server might read series through anything else. */
export function selectorsOf(query: string): Selector[] {
  const textOf = (node: Node | null): string => (node ? query.slice(node.from, node.to) : '');
  const selectors: Selector[] = [];
  const visit = (node: Node, depth: number): void => {
    const doubt = doubtAbout(node, textOf(node), depth);
    if (doubt) throw new Error(`spec.query ${doubt}`);
    if (node.name === 'VectorSelector')
      selectors.push({ text: textOf(node), equalities: equalitiesOf(node, textOf) });
    for (let child = node.firstChild; child; child = child.nextSibling) visit(child, depth + 1);
  };
  visit(parse(query).topNode, 0);
  return selectors;
}

function parse(query: string): Tree {
  const parsing = strictParser.startParse(query);
  try {
    for (;;) {
      const tree = parsing.advance();
      if (tree) return tree;
    }
  } catch {
    const rest = quoted(query.slice(parsing.parsedPos)).slice(0, 80);
    throw new Error(
      `spec.query is not PromQL: ${rest ? `it cannot go on with ${rest}` : 'it ends too soon'}`,
    );
  }
}

/** The parser is made for editors, and lets through a few things that servers read in another way. */
function doubtAbout(node: Node, text: string, depth: number): string | undefined {
  // Even a strict parser cuts a very long expression short, and marks the place as an error.
  if (depth > MAX_DEPTH || node.type.isError) return `is nested more than ${MAX_DEPTH} levels deep`;
  if (node.name === 'LineComment' && text.trimEnd().includes('\r'))
    return 'has a comment that ends with a carriage return; end it with a line feed';
  if (node.name === 'StringLiteral' && !CLOSED_STRING.test(text))
    return `has a string that is not closed on its line: ${quoted(text).slice(0, 80)}`;
  if (node.name === 'Info' && node.parent?.parent?.lastChild?.getChildren('Expr').length !== 2)
    return 'calls info() with no selector, which would read every namespace; give it one as its second argument';
  return undefined;
}

function equalitiesOf(selector: Node, textOf: (node: Node | null) => string): Selector['equalities'] {
  const unquoted = (node: Node | null): string => textOf(node).replace(/^["'`]|["'`]$/g, '');
  const braces = selector.getChild('LabelMatchers');
  const names = [...selector.getChildren('Identifier'), ...(braces?.getChildren('QuotedLabelName') ?? [])];
  const matchers = ['UnquotedLabelMatcher', 'QuotedLabelMatcher']
    .flatMap((type) => braces?.getChildren(type) ?? [])
    .filter((matcher) => textOf(matcher.getChild('MatchOp')) === '=');
  return [
    ...names.map((name): [string, string] => ['__name__', unquoted(name)]),
    ...matchers.map((each): [string, string] => [
      unquoted(each.firstChild),
      unquoted(each.getChild('StringLiteral')),
    ]),
  ];
}
