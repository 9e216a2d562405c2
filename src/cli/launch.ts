#!/usr/bin/env node
// The program that npm installs. A prompt runs `ctxd status` all day, and the argument parser with its many chunks would
// take longer to load than the rest, so the plain forms of it have a small bundle of their own.

const PLAIN_STATUS = new Set(['', '--short', 'status', 'status --short', 'status --json']);

// The reader has seen enough, as in `ctxd logs | head`.
process.stdout.on('error', ({ code }) => process.exit(code === 'EPIPE' ? process.exitCode : 1));

const args = process.argv.slice(2);
if (!(PLAIN_STATUS.has(args.join(' ')) && (await printedStatus()))) await import('./main.js');

/** `status` changes nothing, so after a failure the whole program can run it again and report the error as usual. */
async function printedStatus(): Promise<boolean> {
  const { printStatus } = await import('./print-status.ts');
  return printStatus({ json: args.includes('--json'), short: args.includes('--short') }).then(
    () => true,
    () => false,
  );
}

export {};
