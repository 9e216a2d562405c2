#!/usr/bin/env node
// A prompt runs `ctxd status` all day, and the argument parser would take longer to load than the rest, so the plain
// forms of it go round the parser.
const PLAIN_STATUS = new Set(['', '--short', 'status', 'status --short', 'status --json']);

// The reader has seen enough, as in `ctxd logs | head`.
process.stdout.on('error', ({ code }) => process.exit(code === 'EPIPE' ? process.exitCode : 1));

void start(process.argv.slice(2));

async function start(args: string[]): Promise<void> {
  if (PLAIN_STATUS.has(args.join(' ')) && (await tryPrintStatus(args))) return;
  await (await import('./main.ts')).main(args);
}

/** `status` changes nothing, so after a failure the whole program can run it again and report the error as usual. */
async function tryPrintStatus(args: string[]): Promise<boolean> {
  const { printStatus } = await import('./print-status.ts');
  return printStatus({ json: args.includes('--json'), short: args.includes('--short') }).then(
    () => true,
    () => false,
  );
}

export {};
