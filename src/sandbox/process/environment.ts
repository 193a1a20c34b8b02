/** Settings that would send a program to the user's own cluster, Temporal or proxy, or have it trust them. */
const USER_SETTINGS =
  /^((TEMPORAL|KUBERNETES|ETCD|CONTAINERD|SANDGLASS)_.*|KUBECONFIG|NODE_EXTRA_CA_CERTS|.*_PROXY)$/i;

export function withoutUserSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !USER_SETTINGS.test(name)));
}
