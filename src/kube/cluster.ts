import type { Agent, AgentOptions } from 'node:http';
import type { RequestOptions } from 'node:https';

export interface Credentials {
  authorization?: string;
  /** Whom to impersonate. */
  headers?: Record<string, string[]>;
  /** Everything that shapes a connection. While it stays the same, connections are kept alive. */
  tls: Pick<
    RequestOptions,
    'ca' | 'cert' | 'key' | 'rejectUnauthorized' | 'servername' | 'allowPartialTrustChain'
  >;
  /** In milliseconds since the epoch, where that is known. */
  expiresAt?: number;
}

/** An API server, and how to prove who we are to it. */
export interface Cluster {
  server: string;
  /** The namespace of the context or of the pod, if there is one. */
  namespace?: string;
  proxy?: { host: string; createAgent(options: AgentOptions): Agent };
  /** `fresh` drops whatever is cached, after the server has refused it. */
  credentials(fresh: boolean): Promise<Credentials>;
}
