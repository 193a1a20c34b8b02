import type { Agent, AgentOptions } from 'node:http';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { HttpProxyAgent, HttpsProxyAgent } from 'hpagent';
import { SocksProxyAgent } from 'socks-proxy-agent';

/** Connects to `server`, whose certificate must be for `serverName`, through `proxy`. */
export function proxyAgent(proxy: URL, server: URL, serverName: string, options: AgentOptions): Agent {
  if (proxy.protocol.startsWith('http')) {
    const Tunnel = server.protocol === 'https:' ? HttpsProxyAgent : HttpProxyAgent;
    return new Tunnel({ ...options, proxy });
  }
  const socksOptions = {
    ...options,
    // This agent would cut a quiet connection that is in use, such as a watch.
    timeout: undefined,
    // It also drops a host that is an address, and Node would then check for `localhost`.
    checkServerIdentity: (_: string, certificate: PeerCertificate) =>
      checkServerIdentity(serverName, certificate),
  };
  // As with kubectl, the proxy looks the name up.
  return new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), socksOptions);
}
