// Starts something, prints how to recognise its processes, and waits to be killed.

const owned: Record<string, () => Promise<string>> = {
  async workspace() {
    const { Workspace } = await import('../../src/sandbox/process/workspace.js');
    const workspace = new Workspace();
    workspace.spawn('parent', 'sh', ['-c', 'tail -f "$0/parent.log" & wait', workspace.directory]);
    return workspace.directory;
  },
  async 'real node'() {
    const { startSandbox } = await import('../../src/sandbox/sandbox.js');
    const { isReady, podManifest, podWhen } = await import('./helpers.js');
    const sandbox = await startSandbox({ realNode: true });
    const containers = [
      { name: 'app', image: 'busybox:1.36', command: ['sh', '-c', 'sleep 600; :', sandbox.directory] },
    ];
    await sandbox.apply([podManifest('left', { containers })]);
    const pod = await podWhen(sandbox, 'left', isReady);
    return `${sandbox.directory} ${pod.status!.containerStatuses![0]!.containerID!}`;
  },
  async 'time-skipping server'() {
    const { startTimeSkipping } = await import('../support/time-skipping-server.js');
    const { address } = await startTimeSkipping();
    return address.split(':').at(-1)!;
  },
};

// Should the test itself die, its end of this pipe closes.
process.stdin.on('end', () => process.exit()).resume();
console.log(await owned[process.argv[2]!]!());

export {};
