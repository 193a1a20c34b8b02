import { parseJson } from '../../../api/core/annotations.js';
import { counted } from '../../../api/core/words.js';
import { FUNCTIONS, isTrue, memberOf } from './functions.js';

// The part of Go's text/template that conditions are written in: fields, literals, pipelines, `if`, and the
// built-in functions that compare and look up. Anything else is refused by name.

export type Template = (data: unknown) => string;
type Expression = (data: unknown) => unknown;

/** From the opening braces: a comment or a body, between the dashes that trim the text around it. */
const ACTION =
  /^\{\{(-\s)?(?:\/\*[^]*?\*\/ ?|(?!(?:-\s)?\/\*)((?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|[^"`])*?))(\s-)?\}\}/;
const TOKEN = /"(?:[^"\\]|\\.)*"?|`[^`]*`?|\)(?:\.\w+)*|[(|]|[^\s()|"`]+/g;
const CONSTANTS = new Map<string, unknown>([
  ['true', true],
  ['false', false],
  ['nil', null],
]);
const MAX_LENGTH = 4096;

/** Throws, naming the construct, if the text is no template that we can run. */
export function parseTemplate(text: string): Template {
  if (text.length > MAX_LENGTH) throw new Error(`it is longer than ${MAX_LENGTH} characters`);
  const pieces = split(text);
  const template = parseBlock(pieces);
  if (pieces.length > 0) throw new Error('"else" or "end" has no "if"');
  return template;
}

/** Text, and the tokens of each action. */
function split(text: string): (string | string[])[] {
  const start = text.indexOf('{{');
  if (start < 0) return [text];
  const match = ACTION.exec(text.slice(start));
  if (!match) throw new Error('an action is not closed');
  const [whole, trimsBefore, body, trimsAfter] = match;
  const [before, after] = [text.slice(0, start), text.slice(start + whole.length)];
  const action = body === undefined ? [] : [body.match(TOKEN) ?? []];
  return [
    trimsBefore ? before.trimEnd() : before,
    ...action,
    ...split(trimsAfter ? after.trimStart() : after),
  ];
}

/** Takes pieces up to the next `else` or `end`. */
function parseBlock(pieces: (string | string[])[]): Template {
  const parts: Template[] = [];
  for (let piece = pieces[0]; piece !== undefined; piece = pieces[0]) {
    if (Array.isArray(piece) && (piece[0] === 'else' || piece[0] === 'end')) break;
    pieces.shift();
    if (Array.isArray(piece))
      parts.push(piece[0] === 'if' ? parseIf(piece.slice(1), pieces) : printing(parseAction(piece)));
    else parts.push(constant(piece));
  }
  return (data) => parts.map((part) => part(data)).join('');
}

function parseIf(tokens: string[], pieces: (string | string[])[]): Template {
  const [condition, then] = [parseAction(tokens), parseBlock(pieces)];
  const [keyword, chained, ...rest] = pieces.shift() ?? [];
  let otherwise: Template = constant('');
  if (keyword === 'else' && chained === 'if') otherwise = parseIf(rest, pieces);
  else if (chained !== undefined) throw new Error(`"${keyword ?? ''} ${chained}" is not supported`);
  else {
    if (keyword === 'else') otherwise = parseBlock(pieces);
    if ((keyword === 'else' ? pieces.shift()?.[0] : keyword) !== 'end') throw new Error('"if" has no "end"');
  }
  return (data) => (isTrue(condition(data)) ? then : otherwise)(data);
}

function parseAction(tokens: string[]): Expression {
  const expression = parsePipeline(tokens);
  if (tokens.length > 0) throw new Error('")" has no "("');
  return expression;
}

function parsePipeline(tokens: string[]): Expression {
  let expression = parseCommand(tokens, []);
  while (tokens[0] === '|') {
    tokens.shift();
    expression = parseCommand(tokens, [expression]);
  }
  return expression;
}

function parseCommand(tokens: string[], piped: Expression[]): Expression {
  const name = tokens[0] ?? '';
  const called = FUNCTIONS.get(name);
  if (called) tokens.shift();
  const args: Expression[] = [];
  while (tokens.length > 0 && !/^[|)]/.test(tokens[0] ?? '')) args.push(parseOperand(tokens));
  args.push(...piped);

  if (called) {
    if (args.length < called.least || args.length > called.most)
      throw new Error(`"${name}" cannot take ${counted(args.length, 'argument')}`);
    return (data) => called.call(args.map((arg) => () => arg(data)));
  }
  if (!args[0] || args.length > 1) throw new Error(args[0] ? `${name} is no function` : 'a value is missing');
  return args[0];
}

function parseOperand(tokens: string[]): Expression {
  const token = tokens.shift() ?? '';
  if (token === '(') {
    const inner = parsePipeline(tokens);
    const closing = tokens.shift();
    if (!closing) throw new Error('"(" has no ")"');
    return (data) => fieldsOf(inner(data), closing);
  }
  if (/^(\.|\$|\$?(\.\w+)+)$/.test(token)) return (data) => fieldsOf(data, token);
  if (token.startsWith('`')) return constant(token.slice(1, -1));
  if (CONSTANTS.has(token)) return constant(CONSTANTS.get(token));
  const literal = /^["\d-]/.test(token) ? parseJson(token) : undefined;
  if (literal !== undefined) return constant(literal);
  const known = ['if', 'else', ...FUNCTIONS.keys()].join(', ');
  throw new Error(
    `${token.startsWith('$') ? 'the variable ' : ''}"${token}" is not supported; these are: ${known}`,
  );
}

function fieldsOf(value: unknown, chain: string): unknown {
  return (chain.match(/\w+/g) ?? []).reduce(memberOf, value);
}

function constant<T>(value: T): () => T {
  return () => value;
}

function printing(expression: Expression): Template {
  return (data) => {
    const value = expression(data) ?? '<no value>';
    return typeof value === 'string' ? value : JSON.stringify(value);
  };
}
