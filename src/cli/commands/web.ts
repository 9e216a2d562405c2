import { type Command, InvalidArgumentError } from 'commander';
import { assertNotInJob } from '../../daemon/rpc/submit.ts';
import { findProject } from '../../files/project.ts';
import { serve } from '../../web/server.ts';
import { define } from '../define.ts';
import { interruptible } from '../terminal/input.ts';
import { print, warn } from '../terminal/output.ts';
import { renderReport } from './report.ts';

const HIGHEST_PORT = 65_535;

export function register(program: Command): void {
  define(program, 'web', 'Serve the board, diffs and screenshots to a browser on this machine, and print the URL', [
    'ctxd web',
    'ctxd web --port 4180',
  ])
    .option('--port <n>', 'the port on 127.0.0.1 (default: any free one)', parsePort)
    .option('--json', 'print the URL as one JSON value, on one line')
    .action(web);
}

async function web({ port = 0, json }: { port?: number; json?: boolean }): Promise<void> {
  const project = findProject();
  assertNotInJob(project);
  const onListening = (url: string): void => {
    print(json ? JSON.stringify({ url }) : url);
    warn('Whoever has this URL can steer ctxd here. Ctrl-C stops the page, and leaves the daemon as it is.');
  };
  await interruptible((signal) =>
    serve(project, { port, signal, onListening, renderReport: () => renderReport(project, {}) }),
  );
  // The journal and the daemon are followed for as long as the process lives.
  process.exit();
}

function parsePort(value: string): number {
  if (/^\d+$/.test(value.trim()) && Number(value) <= HIGHEST_PORT) return Number(value);
  throw new InvalidArgumentError(`Give a port up to ${HIGHEST_PORT}, such as 4180.`);
}
