import type { Command } from 'commander';
import { EXIT } from '../../core/errors.ts';
import { type Diagnosis, diagnose } from '../../daemon/diagnose.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { print, printJson } from '../terminal/output.ts';

export function register(program: Command): void {
  define(
    program,
    'doctor',
    'Check git, the queue, the agents, setup, gates, the sandbox and tmux, spending no tokens',
    ['ctxd doctor', 'ctxd doctor --quick'],
  )
    .option('--quick', 'do not run the setup and the gates')
    .option('--json', 'print one JSON value')
    .action(async ({ quick = false, json }: { quick?: boolean; json?: boolean }) => {
      const checks: Diagnosis[] = [];
      for await (const diagnosis of diagnose(findProject(), quick)) {
        checks.push(diagnosis);
        const message = diagnosis.message.replaceAll('\n', `\n${' '.repeat(16)}`);
        if (!json) print(`${diagnosis.level.padEnd(5)} ${diagnosis.name.padEnd(9)} ${message}`);
      }
      const ok = checks.every(({ level }) => level !== 'fail');
      if (json) printJson({ ok, checks });
      if (!ok) process.exitCode = EXIT.failed;
    });
}
