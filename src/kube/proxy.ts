import { BlockList, isIP } from 'node:net';

const ALWAYS_DIRECT = ['localhost', '127.0.0.0/8', '::1'];

interface ProxyRules {
  /** The variables that may name a proxy, and those that may list its exceptions. The first that is set counts. */
  variables: string[];
  exceptions: string[];
  /** The kinds of proxy that the caller can use. */
  protocols: string[];
}

const KUBECTL = {
  exceptions: ['NO_PROXY', 'no_proxy'],
  protocols: ['http:', 'https:', 'socks5:', 'socks5h:'],
};

export const PROXY_RULES = {
  https: { ...KUBECTL, variables: ['HTTPS_PROXY', 'https_proxy'] },
  http: { ...KUBECTL, variables: ['HTTP_PROXY', 'http_proxy'] },
  grpc: {
    variables: ['grpc_proxy', 'HTTPS_PROXY', 'https_proxy', 'http_proxy'],
    exceptions: ['no_grpc_proxy', ...KUBECTL.exceptions],
    protocols: ['http:'],
  },
} satisfies Record<string, ProxyRules>;

/**
 * The proxy that the environment names for `target`. Exceptions are read as Go reads them: Node's libraries
 * know no ranges, which a cluster's list is mostly made of.
 */
export function proxyFor(target: URL, rules: ProxyRules, env = process.env): URL | undefined {
  const variable = rules.variables.find((name) => env[name]);
  if (!variable) return undefined;
  const listed = rules.exceptions.map((name) => env[name]).find(Boolean) ?? '';
  const exceptions = [...ALWAYS_DIRECT, ...listed.toLowerCase().split(',')];
  if (exceptions.some((exception) => covers(exception.trim(), target))) return undefined;
  return parseProxy(
    env[variable] ?? '',
    rules,
    `${variable} applies to ${target.host}, which NO_PROXY lacks, and`,
  );
}

/** Its error does not quote `text`, which may hold a password. */
export function parseProxy(text: string, { protocols }: ProxyRules, setting: string): URL {
  const proxy = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (proxy && protocols.includes(proxy.protocol)) return proxy;
  throw new Error(
    `${setting} must be a URL that begins ${protocols.map((name) => `${name}//`).join(' or ')}`,
  );
}

export function isLoopback(target: URL): boolean {
  return ALWAYS_DIRECT.some((exception) => covers(exception, target));
}

/** A URL has an IPv6 address in brackets. */
export function unbracketed(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}

function covers(exception: string, target: URL): boolean {
  if (exception === '*') return true;
  const [, name = exception, port] = /^(\[[^\]]*\]|[^:]*):(\d+)$/.exec(exception) ?? [];
  if (port && port !== (target.port || (target.protocol === 'https:' ? '443' : '80'))) return false;

  const host = unbracketed(target.hostname);
  if (isIP(host)) return isInRange(host, unbracketed(name));
  const domain = name.replace(/^\*\./, '.');
  if (domain.startsWith('.')) return host.endsWith(domain);
  return domain !== '' && `.${host}`.endsWith(`.${domain}`);
}

function isInRange(address: string, range: string): boolean {
  const familyOf = (ip: string): 'ipv4' | 'ipv6' => (isIP(ip) === 4 ? 'ipv4' : 'ipv6');
  const [, network = '', prefix] = /^([\da-f.:]{2,45})(?:\/(\d{1,3}))?$/.exec(range) ?? [];
  const bits = isIP(network) === 4 ? 32 : 128;
  if (!isIP(network) || Number(prefix) > bits) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(prefix ?? bits), familyOf(network));
  return list.check(address, familyOf(address));
}
