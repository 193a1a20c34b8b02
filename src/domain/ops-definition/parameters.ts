import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { RE2JS } from 're2js';
import { isRecord } from '../../api/core/annotations.js';

type Schema = Record<string, unknown>;

/** Patterns are Go's, whose time is linear in what a user sends. */
const regExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(pattern);
    return { test: (text: string) => compiled.matcher(text).find(), toString: () => pattern };
  },
  { code: 're2js' },
);

/** Throws if it is no schema. */
export function compileSchema(schema: Schema): ValidateFunction {
  const ajv = new Ajv({ strict: false, validateFormats: false, logger: false, code: { regExp } });
  return ajv.compile(withNumericBounds(schema) as Schema);
}

/** In Kubernetes' schemas `exclusiveMinimum` is a switch on `minimum`. In Ajv's it is the bound itself. */
function withNumericBounds(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withNumericBounds);
  if (!isRecord(value)) return value;
  const schema = Object.fromEntries(
    Object.entries(value).map(([key, part]) => [key, withNumericBounds(part)]),
  );
  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (typeof schema[flag] === 'boolean') schema[flag] = schema[flag] ? schema[bound] : undefined;
  }
  return schema;
}

/** What is wrong with the parameters, if anything. It quotes no value, since one may come from a Secret. */
export function checkParameters(schema: Schema, parameters: Map<string, string>): string | undefined {
  const properties = isRecord(schema.properties) ? schema.properties : {};
  const values = [...parameters].map(([name, text]) => [name, converted(text, properties[name])]);
  const validate = compileSchema(schema);
  if (validate(Object.fromEntries(values))) return undefined;

  const [{ instancePath, message = 'is invalid', params }] = validate.errors as [ErrorObject];
  const { allowedValues, additionalProperty } = params as {
    allowedValues?: unknown[];
    additionalProperty?: string;
  };
  const detail = allowedValues?.map(String).join(', ') ?? additionalProperty;
  return [instancePath.slice(1), detail ? `${message}: ${detail}` : message].filter(Boolean).join(' ');
}

/** Text that is not of its type stays text, which the schema then refuses. */
export function converted(text: string, schema: unknown): unknown {
  const { type, items }: Schema = isRecord(schema) ? schema : {};
  if (type === 'array') return text.split(',').map((part) => converted(part, items));
  if (type === 'integer' || type === 'number')
    return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : text;
  if (type === 'boolean' && /^(t|true|1|f|false|0)$/i.test(text)) return /^[t1]/i.test(text);
  return text;
}
