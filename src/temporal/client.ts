import { Connection } from '@temporalio/client';
import type { TemporalConfig } from './config.js';

/** A client's connection, by the same way as the worker's. It connects at its first call, and retries none. */
export function connectClient({ proxy, ...options }: TemporalConfig['connection']): Connection {
  const { address } = options;
  const login = proxy?.basicAuth;
  return Connection.lazy({
    ...options,
    address: proxy?.targetHost ?? address,
    interceptors: [],
    channelArgs: {
      // The default would wait up to two minutes to reconnect.
      'grpc.max_reconnect_backoff_ms': 2000,
      // gRPC's own reading of the variables ignores those in upper case, and sends loopback to the proxy.
      'grpc.enable_http_proxy': 0,
      ...(proxy && { 'grpc.http_connect_target': `dns:${address}`, 'grpc.default_authority': address }),
      ...(login && { 'grpc.http_connect_creds': `${login.username}:${login.password}` }),
    },
  });
}

/** For messages. */
export function describeAddress({ address, proxy }: TemporalConfig['connection']): string {
  return proxy ? `${address} through the proxy ${proxy.targetHost}` : address;
}
