import { verbatim } from '../../core/env.js';

/** How one engine's client is run. `$(NAME)` is the kubelet's expansion, which is done once and by no shell. */
interface Client {
  env: Record<string, string>;
  command(scripts: string[]): string[];
}

// These two programs never change. What a user wrote reaches them only as a variable or an argument.

const PSQL_BY_LINE = `set -f
IFS='
'
for line in $KB_SCRIPT; do set -- "$@" -c "$line"; done
exec psql -v ON_ERROR_STOP=1 "$@"`;

/** Reading its input, redis-cli exits with 0 whatever happens. With `--no-raw`, no value can look like an error. */
const REDIS_BY_SCRIPT = `for script; do
  out=$(printf '%s\\n' "$script" | redis-cli --no-raw -h "$KB_HOST" -p 6379 --user "$KB_USER" 2>&1) || exit
  printf '%s\\n' "$out"
  if printf '%s\\n' "$out" | grep -qE '^(\\(error\\)|Invalid argument|Could not connect|AUTH failed|Error:)'; then exit 1; fi
done`;

/** By a ClusterDefinition's `characterType`. Passwords go in the environment, where no process list shows them. */
export const CLIENTS: ReadonlyMap<string, Client> = new Map(
  Object.entries<Client>({
    mysql: {
      env: { MYSQL_HOST: '$(KB_HOST)', MYSQL_PWD: '$(KB_PASSWD)' },
      command: () => ['mysql', '--user=$(KB_USER)', '-e', '$(KB_SCRIPT)'],
    },
    postgresql: {
      env: { PGHOST: '$(KB_HOST)', PGUSER: '$(KB_USER)', PGPASSWORD: '$(KB_PASSWD)', PGDATABASE: 'postgres' },
      command: () => ['sh', '-c', verbatim(PSQL_BY_LINE)],
    },
    redis: {
      env: { REDISCLI_AUTH: '$(KB_PASSWD)' },
      command: (scripts) => ['sh', '-c', verbatim(REDIS_BY_SCRIPT), 'datascript', ...scripts],
    },
  }),
);
