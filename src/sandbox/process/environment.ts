/** Settings that would send a program to the user's own cluster, Temporal or proxy. */
const USER_SETTINGS = /^((TEMPORAL|KUBERNETES|ETCD|CONTAINERD|SANDGLASS)_.*|KUBECONFIG|.*_PROXY)$/i;

export function withoutUserSettings(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !USER_SETTINGS.test(name)));
}
