import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { parse } from 'yaml';
import { NOT_LOOPBACK } from '../support/connect-proxy.js';
import { SAVED_AS } from '../support/saved-as.js';
import { type Caller, Desk } from './desk.js';

interface Case {
  /** One for each path in `KUBECONFIG`. */
  files: (desk: Desk) => (string | Buffer)[];
  variables?: (desk: Desk) => Record<string, string>;
  /** Default: the bearer of token `t`. */
  caller?: Caller;
  isProxied?: boolean;
  check?: (desk: Desk) => void;
}

const JWT = [{ alg: 'none' }, { exp: 4_000_000_000 }, 'signature']
  .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
  .join('.');

const bearer = (token: string) => ({ authorization: `Bearer ${token}` });
const alice = { certificate: 'CN=alice' };
const remote = (desk: Desk, more = {}) =>
  desk.config(undefined, { server: `https://${NOT_LOOPBACK}:${desk.port}`, ...more });
const edited = (edit: (text: string) => string | Buffer): Case => ({
  files: (desk) => [edit(desk.config())],
});

const CASES: Record<string, Case> = {
  ...Object.fromEntries(Object.entries(SAVED_AS).map(([name, save]) => [name, edited(save)])),
  'JSON with tabs': edited((text) => JSON.stringify(parse(text), null, '\t')),
  'a closing ---': edited((text) => `---\n${text}---\n`),
  'a second document, which is ignored': edited((text) => `${text}---\ncurrent-context: other\n`),
  'a repeated key, of which the last counts': edited((text) =>
    text.replace('token: t', 'token: old\n      token: t'),
  ),
  'a merge key': edited((text) => `base: &base {token: t}\n${text.replace('token: t', '<<: *base')}`),
  'names that look like dates': edited((text) => text.replace(/: x$/gm, ': 2024-01-01')),
  'an incomplete context that is not in use': edited(
    (text) => `${text}  - {name: half, context: {cluster: "", user: ""}}\n  - {name: bare}\n`,
  ),
  'an incomplete cluster that is not in use': edited((text) =>
    text.replace('clusters:\n', 'clusters:\n  - {name: half, cluster: {server: ""}}\n'),
  ),
  'several files, of which the first to set something wins': {
    files: (desk) => [
      '# Nothing yet\n',
      'clusters: null\ncurrent-context: ""\nusers: [{name: u, user: {token: first}}]\n',
      desk.config(),
    ],
    caller: bearer('first'),
  },
  'yes for true': {
    files: (desk) => [
      desk.config().replace('certificate-authority: ca.crt', 'insecure-skip-tls-verify: yes'),
    ],
  },
  "the server's own certificate as the authority": {
    files: (desk) => [desk.config(undefined, { 'certificate-authority': 'api.crt' })],
  },
  'tls-server-name': { files: (desk) => [desk.config(undefined, { 'tls-server-name': 'api.test' })] },
  'a client certificate, by relative paths': {
    files: (desk) => [desk.config({ 'client-certificate': 'alice.crt', 'client-key': 'alice.key' })],
    caller: alice,
  },
  'a client certificate, as data': {
    files: (desk) => {
      const { cert, key } = desk.pem(desk.alice);
      return [desk.config({ 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) })];
    },
    caller: alice,
  },
  'a tokenFile, which wins over a token': {
    files: (desk) => [desk.config({ token: 'old', tokenFile: desk.write('token', 't\n') })],
  },
  'a token beside a tokenFile that is absent': {
    files: (desk) => [desk.config({ token: 't', tokenFile: 'absent' })],
  },
  'a password': {
    files: (desk) => [desk.config({ username: 'a', password: 'b' })],
    caller: { authorization: `Basic ${btoa('a:b')}` },
  },
  'the OIDC provider': {
    files: (desk) => {
      const config = {
        'idp-issuer-url': `https://127.0.0.1:${desk.port}`,
        'client-id': 'c',
        'id-token': JWT,
      };
      return [desk.config({ 'auth-provider': { name: 'oidc', config } })];
    },
    caller: bearer(JWT),
  },
  impersonation: {
    files: (desk) => [
      desk.config({
        token: 't',
        as: 'Zoë',
        'as-uid': '7',
        'as-groups': ['a', 'b'],
        'as-user-extra': { 'example.com/why': ['audit'] },
      }),
    ],
    caller: {
      ...bearer('t'),
      impersonates: {
        'impersonate-user': ['Zoë'],
        'impersonate-uid': ['7'],
        'impersonate-group': ['a', 'b'],
        'impersonate-extra-example.com%2fwhy': ['audit'],
      },
    },
  },

  'a plugin at a relative path': {
    files: (desk) => [desk.config(desk.plugin('token t', { command: './bin/login', args: null, env: null }))],
  },
  'a plugin on PATH, with arguments and variables': {
    files: (desk) => {
      const exec = { command: 'login', args: ['', 'a'], env: [{ name: 'B', value: 'b' }] };
      return [desk.config(desk.plugin('token "$2$B"', exec))];
    },
    variables: (desk) => ({ PATH: [join(desk.directory, 'bin'), process.env.PATH].join(delimiter) }),
    caller: bearer('ab'),
  },
  'a plugin that needs KUBERNETES_EXEC_INFO': {
    files: (desk) => [
      desk.config(
        desk.plugin('printf %s "$KUBERNETES_EXEC_INFO" > "$0.info"; token t', { provideClusterInfo: true }),
        { extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }] },
      ),
    ],
    check: (desk) =>
      assert.deepEqual(JSON.parse(readFileSync(join(desk.directory, 'bin/login.info'), 'utf8')), {
        apiVersion: 'client.authentication.k8s.io/v1',
        kind: 'ExecCredential',
        spec: {
          interactive: false,
          cluster: {
            server: `https://127.0.0.1:${desk.port}`,
            'certificate-authority-data': btoa(desk.pem(desk.ca).cert),
            config: { audience: 'a' },
          },
        },
      }),
  },
  'a plugin that gives a certificate': {
    files: (desk) => {
      const { cert, key } = desk.pem(desk.alice);
      const status = JSON.stringify({ clientCertificateData: cert, clientKeyData: key });
      return [desk.config(desk.plugin('status "$1"', { args: [status] }))];
    },
    caller: alice,
  },
  'a plugin beside a token, which is not run': {
    files: (desk) => [desk.config({ token: 't', ...desk.plugin('exit 1') })],
  },

  HTTPS_PROXY: {
    files: (desk) => [remote(desk)],
    variables: (desk) => ({ HTTPS_PROXY: desk.proxyUrl }),
    isProxied: true,
  },
  'https_proxy with no scheme': {
    files: (desk) => [remote(desk)],
    variables: (desk) => ({ https_proxy: desk.proxyUrl.replace('http://', '') }),
    isProxied: true,
  },
  'HTTP_PROXY, which is not for TLS': {
    files: (desk) => [remote(desk)],
    variables: (desk) => ({ HTTP_PROXY: desk.proxyUrl }),
  },
  'NO_PROXY with a range': {
    files: (desk) => [remote(desk)],
    variables: (desk) => ({ HTTPS_PROXY: desk.proxyUrl, NO_PROXY: `.svc, ${NOT_LOOPBACK}/8` }),
  },
  'HTTPS_PROXY, which is not for loopback': {
    files: (desk) => [desk.config()],
    variables: (desk) => ({ HTTPS_PROXY: desk.proxyUrl }),
  },
  'proxy-url, which wins over NO_PROXY': {
    files: (desk) => [remote(desk, { 'proxy-url': desk.proxyUrl })],
    variables: () => ({ NO_PROXY: '*' }),
    isProxied: true,
  },
};

/** One table for us and for kubectl. `call` gets `/` with these variables. */
export function testKubeconfigs(
  call: (variables: Record<string, string>, desk: Desk) => Promise<unknown>,
): void {
  let desk: Desk;
  before(async () => (desk = await new Desk().open()));
  after(() => desk.close());

  for (const [title, { files, variables, caller = bearer('t'), isProxied, check }] of Object.entries(CASES)) {
    it(title, async () => {
      const paths = files(desk).map((content, index) => desk.write(`config-${index}`, content));
      desk.proxy.targets.length = 0;
      assert.deepEqual(await call({ KUBECONFIG: paths.join(delimiter), ...variables?.(desk) }, desk), caller);
      assert.deepEqual([...new Set(desk.proxy.targets)], isProxied ? [`${NOT_LOOPBACK}:${desk.port}`] : []);
      check?.(desk);
    });
  }
}
