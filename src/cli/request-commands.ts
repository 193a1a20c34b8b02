import { Command, Option } from 'commander';
import { DEFAULT_BATCHES } from '../api/core/amount.js';
import { LIMITS } from '../api/core/limits.js';
import type { OpsVerb } from './actions/ops.js';
import { choice, wholeSeconds } from './options.js';
import { lazily, repeated, repeatedOf, submitting, userCommand } from './user-options.js';
import {
  batches,
  containerImage,
  cpu,
  objectName,
  parameter,
  replicas,
  route,
  size,
  somePods,
  version,
  weights,
} from './values.js';

// The commands that start requests.

export function restartCommand(): Command {
  const examples = [
    'restart pod/web',
    'restart pod/web -c app --deadline 2m',
    'restart deployment/shop -c proxy --max-unavailable 10%',
  ];
  return submitting(userCommand('restart', 'Restart containers of a pod or a workload in place', examples))
    .argument('<target...>', 'pod/NAME, deployment/NAME, or sts, ds, clone, asts or ads')
    .option('-c, --container <name>', 'may be repeated; default: all', repeated)
    .option('--ordered', 'stop each only once the one before it is back')
    .option('--drain <time>', 'hold the pod unready this long first', wholeSeconds)
    .option('--deadline <time>', 'fail if it is not done by then', wholeSeconds)
    .option('--ttl <time>', 'delete the request this long after its end', wholeSeconds)
    .option('--max-unavailable <count>', "a workload's pods that may be down; default: 1", somePods)
    .option('--pod-deadline <time>', 'how long each may take; default: 10m', wholeSeconds)
    .option(
      '--check <name>',
      'a MetricCheck to pass between pods; may be repeated',
      repeatedOf(objectName, LIMITS.checks),
    )
    .action(lazily(async () => (await import('./actions/restart.js')).restart));
}

export function releaseCommand(): Command {
  const examples = [
    'release deployment/shop --image app=shop:2 --batches 1,50%,100%',
    'release sts/db --image db=db:9 --soak 5m --deadline 10m --rollback',
    'release deploy/shop --image app=shop:2 --image proxy=proxy:7 --manual',
    'release deploy/shop --image shop:2 --style Canary --service shop --route shop --weights 1,10,50',
  ];
  return submitting(userCommand('release', 'Give a workload new images, in batches', examples))
    .argument('<workload...>', 'deployment/NAME, or sts, ds, clone, asts or ads')
    .requiredOption(
      '--image <container=image>',
      'may be repeated',
      repeatedOf(containerImage, LIMITS.containers),
    )
    .addOption(
      new Option('--batches <list>', 'updated pods in all, after each batch')
        .argParser(batches)
        .default(DEFAULT_BATCHES, DEFAULT_BATCHES.join()),
    )
    .option(
      '--style <style>',
      'Partition (the default), Canary or BlueGreen',
      choice(['Partition', 'Canary', 'BlueGreen']),
    )
    .option('--soak <time>', 'how long each batch must stay ready')
    .option('--deadline <time>', 'how long a batch may stay unready')
    .option('--rollback', 'abort when a batch misses its deadline')
    .option('--manual', 'wait for sandglass promote after each batch')
    .option('--service <name>', 'move the requests for this Service by weight', objectName)
    .option(
      '--route <[kind/]name>',
      'an HTTPRoute, or grpcroute/NAME, that names it; may be repeated',
      repeatedOf(route, LIMITS.routes),
    )
    .option('--weights <list>', 'percent of requests in each batch; default: its share of pods', weights)
    .option('--smoke-tests <names>', 'suspended CronJobs to pass before each weight')
    .action(lazily(async () => (await import('./actions/release.js')).release));
}

export function runCommand(): Command {
  const examples = [
    'run upgrade-db -p version=17.5 --dry-run',
    'run upgrade-db -p version=17.5 --reason "CVE fix"',
  ];
  return submitting(userCommand('run', 'Carry out a Runbook', examples), 'check it and print its plan')
    .argument('<runbook...>', 'NAME')
    .option('-p, --parameter <name=value>', 'may be repeated', parameter)
    .option('--ttl <time>', 'delete the run this long after its end', wholeSeconds)
    .action(lazily(async () => (await import('./actions/run.js')).run));
}

export function opsCommand(): Command {
  const ops = new Command('ops')
    .description('Operate a KubeBlocks Cluster')
    .addHelpText('after', '\nExamples:\n  sandglass ops restart db\n  sandglass ops scale db --replicas 3');
  const add = (verb: OpsVerb, description: string, flags = ''): Command => {
    const command = submitting(userCommand(verb, description, [`ops ${verb} db ${flags}`.trim()]))
      .argument('<cluster...>', 'NAME')
      .option('--force', 'skip the queue, and the check of its phase')
      .option('-y, --yes', 'do not ask before it stops or shrinks something')
      .action(lazily(async () => (await import('./actions/ops.js')).ops.bind(undefined, verb)));
    ops.addCommand(command);
    return verb === 'backup'
      ? command
      : command.option('-c, --component <name>', 'default: all, or the only one', repeated);
  };
  add('restart', 'Replace its pods, one by one');
  add('stop', 'Remove its pods, and keep its volumes');
  add('start', 'Bring a stopped one back');
  add('scale', 'Change the number of replicas', '--replicas 3').requiredOption(
    '--replicas <count>',
    'the number to end at',
    replicas,
  );
  add('resize', 'Change CPU or memory', '--cpu 2 --memory 4Gi')
    .option('--cpu <quantity>', 'as request and limit', cpu)
    .option('--memory <quantity>', 'as request and limit', size);
  add('expand', 'Grow a volume', '--storage 50Gi')
    .requiredOption('--storage <quantity>', 'the size to end at', size)
    .option('--volume <name>', 'default: the only one');
  add('upgrade', 'Change its version', '--to 8.4.2').requiredOption(
    '--to <version>',
    'a service version, or a legacy ClusterVersion',
    version,
  );
  add('switchover', 'Move the leading role', '--to db-main-1').option(
    '--to <pod>',
    "default: the database's choice",
  );
  add('backup', 'Take a Backup', '--name before-upgrade')
    .option('--name <name>', 'default: from the time', objectName)
    .option('--method <name>', "default: its policy's snapshot method", objectName);
  return ops;
}
