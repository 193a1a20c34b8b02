import { readdir, readFile } from 'node:fs/promises';
import { basename } from 'node:path';

const TICKS_PER_SECOND = 100;

/** Seconds of CPU, by the name of the program. */
export type CpuTimes = Map<string, number>;

export async function cpuSeconds({ pid }: { pid: number | string }): Promise<number> {
  const [user, system] =
    (await readFile(`/proc/${pid}/stat`, 'utf8')).split(') ').at(-1)?.split(' ').slice(11) ?? [];
  return (Number(user) + Number(system)) / TICKS_PER_SECOND;
}

/** With its children, living or dead. */
export async function familyCpuSeconds({ pid }: { pid: number | string }): Promise<number> {
  // A child that exits meanwhile is left out.
  const read = (file: string): Promise<string> => readFile(`/proc/${pid}/${file}`, 'utf8').catch(() => '');
  const ticks = (await read('stat')).split(') ').at(-1)?.split(' ').slice(11, 15) ?? [];
  let seconds = ticks.reduce((sum, each) => sum + Number(each), 0) / TICKS_PER_SECOND;
  for (const child of (await read(`task/${pid}/children`)).split(' ').filter(Boolean))
    seconds += await familyCpuSeconds({ pid: child });
  return seconds;
}

/** Where the machine's CPU went, for the programs that outlive the work. */
export async function cpuDuring(work: () => Promise<unknown>): Promise<CpuTimes> {
  const before = await sample();
  await work();
  const times: CpuTimes = new Map();
  for (const [pid, { name, seconds }] of await sample())
    times.set(name, (times.get(name) ?? 0) + seconds - (before.get(pid)?.seconds ?? 0));
  return times;
}

async function sample(): Promise<Map<string, { name: string; seconds: number }>> {
  const processes = new Map<string, { name: string; seconds: number }>();
  for (const pid of (await readdir('/proc')).filter((entry) => /^\d+$/.test(entry))) {
    try {
      const [program = '', ...args] = (await readFile(`/proc/${pid}/cmdline`, 'utf8')).split('\0');
      const name = args.find((arg) => arg === 'operator' || arg === 'agent') ?? basename(program);
      if (name) processes.set(pid, { name, seconds: await cpuSeconds({ pid }) });
    } catch {
      // It has just exited.
    }
  }
  return processes;
}
