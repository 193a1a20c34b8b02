import assert from 'node:assert/strict';
import { parseTemplate } from '../../../src/domain/ops-definition/go-template/parse.js';
import { checkParameters } from '../../../src/domain/ops-definition/parameters.js';

describe('preconditions', () => {
  const data = {
    component: { spec: { replicas: 3, ports: [80] }, status: { phase: 'Running' } },
    parameters: { 'a-b': '}}' },
  };
  const outputs = {
    '{{ eq .component.status.phase "Running" }}': 'true',
    '{{ eq .component.status.phase "Failed" `Stopped` }}': 'false',
    '{{ eq .component.absent.phase "Running" }}': 'false',
    '{{ and (gt .component.spec.replicas 1) (not $.parameters.dry) }}': 'true',
    '{{ or true (lt .component 1) }}': 'true',
    '{{ .component.spec.ports | len | le 1 }}': 'true',
    '{{ ne (index .parameters "a-b") "}}" }}': 'false',
    '{{ (index .component "status").phase }}': 'Running',
    ' {{- /* why */ -}} {{ if .absent }}a{{ else if .component -}} b {{- else }}c{{ end }}': 'b',
    '{{ .parameters.constructor }}{{ index .component "__proto__" }}': '<no value><no value>',
  };
  for (const [text, output] of Object.entries(outputs))
    it(`${text} gives ${output}`, () => assert.equal(parseTemplate(text)(data), output));

  const refusals = {
    '{{ range .a }}{{ end }}': /"range" is not supported/,
    '{{ with .a }}{{ end }}': /"with" is not supported/,
    '{{ $x := 1 }}': /variable "\$x" is not supported/,
    '{{ .a | printf "%d" }}': /"printf" is not supported/,
    '{{ process.exit(1) }}': /"process.exit" is not supported/,
    '{{ eq .a }}': /"eq" cannot take 1 argument$/,
    '{{ if .a }}': /"if" has no "end"/,
    '{{ end }}': /has no "if"/,
    '{{ (eq 1 1 }}': /has no "\)"/,
    '{{ .a': /not closed/,
  };
  for (const [text, message] of Object.entries(refusals))
    it(`${text} is refused`, () => assert.throws(() => parseTemplate(text), message));

  it('one of over 4,096 characters is refused', () =>
    assert.throws(() => parseTemplate('x'.repeat(4097)), /longer than 4096 characters/));

  it('an error names types, and no value', () => {
    assert.throws(() => parseTemplate('{{ eq .token 1 }}')({ token: 'secret' }), {
      message: 'cannot compare a string with a number',
    });
  });
});

describe("a Custom request's parameters", () => {
  const properties = {
    ports: { type: 'array', items: { type: 'integer' } },
    dry: { type: 'boolean' },
    mode: { type: 'string', enum: ['fast', 'safe'] },
    user: { type: 'string', pattern: '^(?i)([a-z]+)+$' },
  };
  const check = (values: Record<string, string>) =>
    checkParameters({ properties }, new Map(Object.entries(values)));

  it('are converted by the type of their schema', () => {
    assert.equal(check({ ports: '80,443', dry: 'True', mode: 'safe', user: 'Root', other: 'x' }), undefined);
  });

  it("keep to exclusive bounds as Kubernetes' schemas write them", () => {
    const share = { type: 'number', minimum: 0, exclusiveMinimum: true, maximum: 1, exclusiveMaximum: false };
    assert.deepEqual(
      ['0', '0.5', '1', '2'].map((text) =>
        checkParameters({ properties: { share } }, new Map([['share', text]])),
      ),
      ['share must be > 0', undefined, undefined, 'share must be <= 1'],
    );
  });

  it('are refused by name, without their value', () => {
    assert.equal(check({ ports: '80,http' }), 'ports/1 must be integer');
    assert.equal(check({ dry: 'perhaps' }), 'dry must be boolean');
    assert.match(check({ mode: 'slow' })!, /^mode .*: fast, safe$/);
    assert.match(check({ user: `${'a'.repeat(5000)}!` })!, /^user must match pattern/);
  });
});
