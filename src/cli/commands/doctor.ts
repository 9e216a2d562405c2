import type { Command } from 'commander';
import { EXIT } from '../../core/errors.ts';
import type { Diagnosis } from '../../daemon/doctor/diagnosis.ts';
import { diagnose } from '../../daemon/doctor.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { print, printJson } from '../terminal/output.ts';

const WIDTHS = { level: 5, name: 9 };

export function register(program: Command): void {
  define(
    program,
    'doctor',
    'Check git, the queue, the agents, setup, gates, the sandbox and tmux, spending no tokens',
    ['ctxd doctor', 'ctxd doctor --quick'],
  )
    .option('--quick', 'do not run the setup, the services and the gates')
    .option('--json', 'print one JSON value')
    .action(doctor);
}

async function doctor({ quick = false, json }: { quick?: boolean; json?: boolean }): Promise<void> {
  const checks: Diagnosis[] = [];
  for await (const diagnosis of diagnose(findProject(), quick)) {
    checks.push(diagnosis);
    if (!json) print(diagnosisText(diagnosis));
  }
  const ok = checks.every(({ level }) => level !== 'fail');
  if (json) printJson({ ok, checks });
  if (!ok) process.exitCode = EXIT.failed;
}

/** Each result is printed as it comes, so the columns cannot be fitted to them all. */
function diagnosisText({ level, name, message }: Diagnosis): string {
  const margin = `${level.padEnd(WIDTHS.level)} ${name.padEnd(WIDTHS.name)} `;
  return margin + message.replaceAll('\n', `\n${' '.repeat(margin.length)}`);
}
