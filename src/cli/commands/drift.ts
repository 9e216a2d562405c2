import { relative, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { EXIT } from '../../core/errors.ts';
import { checkDrift } from '../../drift/check.ts';
import { fixDrift } from '../../drift/fix.ts';
import { type DriftReport, formatAnnotations, formatReports, SEVERITIES, type Severity } from '../../drift/report.ts';
import { recordDriftRun } from '../../drift/runs.ts';
import { applyVerdicts, readVerdicts } from '../../drift/verdicts.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { print, printJson, warn } from '../terminal/output.ts';

interface DriftOptions {
  agent?: string;
  json?: boolean;
  fix?: boolean;
  github?: boolean;
  failOn: Severity | 'never';
}

export function register(program: Command): void {
  const failOn = new Option('--fail-on <severity>', 'exit 3 when a file with issues is at least this severe');
  define(program, 'drift [file]', 'Check CLAUDE.md, AGENTS.md and GEMINI.md against the repository', [
    'ctxd drift',
    'ctxd drift docs/conventions.md --fix',
    'ctxd drift --agent critic',
    'ctxd drift --fail-on medium --github',
  ])
    .option('--fix', 'rewrite the moved paths and changed versions that are certain')
    .option('--agent <name>', 'have this agent judge the findings that git or a manifest does not prove')
    .addOption(failOn.choices([...SEVERITIES, 'never']).default('low'))
    .option('--github', 'also print GitHub annotations (the default in GitHub Actions)')
    .option('--json', 'print JSON')
    .action(drift);
}

async function drift(given: string | undefined, options: DriftOptions): Promise<void> {
  const project = findProject();
  const { root, dataDir } = project;
  // Judging loads the daemon's libraries, which a plain check has no need to wait for.
  const judge = options.agent === undefined ? null : { agent: options.agent, ...(await import('../judge-drift.ts')) };
  await judge?.assertAgent(project, judge.agent);
  const file = given === undefined ? undefined : relative(root, resolve(given));
  const result = options.fix ? await fixDrift(root, file) : { reports: await checkDrift(root, file) };
  const known = applyVerdicts(result.reports, readVerdicts(dataDir));
  const reports = judge ? await judge.judgeReports(project, judge.agent, known) : known;
  if (!recordDriftRun(dataDir, reports, file)) warn(`This run is not recorded, because ${dataDir} cannot be written.`);

  if (options.json) printJson({ ...result, reports });
  else {
    for (const fix of 'fixed' in result ? result.fixed : [])
      print(`Fixed ${fix.file}:${fix.line}  ${fix.from} -> ${fix.to}`);
    print(formatReports(reports));
  }

  const isFailure = ({ issues, severity }: DriftReport): boolean =>
    options.failOn !== 'never' &&
    issues.length > 0 &&
    SEVERITIES.indexOf(severity) >= SEVERITIES.indexOf(options.failOn);
  if (options.github || process.env.GITHUB_ACTIONS === 'true') {
    // The runner reads commands from both streams, and JSON must be alone on stdout.
    for (const line of formatAnnotations(reports, isFailure)) (options.json ? warn : print)(line);
  }
  if (reports.some(isFailure)) process.exitCode = EXIT.no;
}
