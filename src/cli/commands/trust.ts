import type { Command } from 'commander';
import { EXIT, UsageError } from '../../core/errors.ts';
import { Redactor } from '../../core/redact.ts';
import { TEAM_FILE } from '../../core/team.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { assertNotInJob } from '../../daemon/rpc/submit.ts';
import { findProject } from '../../files/project.ts';
import { whyNoSandbox } from '../../process/sandbox.ts';
import { loadTeamInForce } from '../../team/in-force.ts';
import { type Grant, NO_SANDBOX, recordGrants } from '../../team/trust/store.ts';
import { define } from '../define.ts';
import { confirm } from '../terminal/input.ts';
import { print } from '../terminal/output.ts';

const EFFECTS: [key: RegExp, effect: string][] = [
  [/^agents\..*\.env$/, "is set for the agent's program, which has your agent logins"],
  [/^agents\./, 'runs as the agent, with your agent logins, and outside the sandbox in `ctxd doctor`'],
  [/sandbox$/, 'lets agents and checks run with all of your own rights'],
  [/writable$/, 'may be written by agents and checks'],
  [/readable$/, 'may be read by agents and checks'],
  [/passEnv$/, 'is passed from your environment to agents and checks'],
  [/webhook$/, 'is sent every notification'],
  [/^notify\./, 'runs outside the sandbox, with all of your own rights'],
  [/^context\./, 'runs before each attempt, and outside the sandbox in `ctxd context`'],
  [/^queue\.url$/, 'is sent CTXD_QUEUE_PASSWORD, and can have jobs run here'],
  [/^queue\./, 'decides which machines get your commits and run your jobs'],
];

export function register(program: Command): void {
  define(program, 'trust', 'Show what the team file will run and where, and accept it', [
    'ctxd trust',
    'ctxd trust --yes',
  ])
    .option('-y, --yes', 'accept without asking')
    .action(trust);
}

async function trust({ yes = false }: { yes?: boolean }): Promise<void> {
  const project = findProject();
  assertNotInJob(project);
  const { team, untrusted, keepTrust } = await loadTeamInForce(project);
  const needsSandbox = team.workspace.sandbox === 'auto' && !team.trust.noSandbox;
  const noSandbox = needsSandbox ? await whyNoSandbox() : null;
  if (untrusted.length === 0 && noSandbox === null) return print('Nothing waits for your trust.');

  if (untrusted.length > 0) {
    const heading = `${TEAM_FILE} has settings that you did not write here, and that reach outside the sandbox:`;
    print(new Redactor(process.env, team).text([heading, ...untrusted.map(grantText)].join('\n')));
  }
  if (noSandbox !== null) {
    print(`There is no sandbox: ${noSandbox}.\nWithout one, agents and checks run with all of your own rights.`);
  }
  if (!yes && !(process.stdin.isTTY && process.stderr.isTTY)) {
    throw new UsageError('There is no terminal to ask in. To accept this, run `ctxd trust --yes`.');
  }
  if (!yes && !(await confirm('Trust this, in this repository?'))) {
    process.exitCode = EXIT.no;
    return print('Nothing was changed.');
  }
  keepTrust();
  recordGrants(project, noSandbox === null ? untrusted : [...untrusted, NO_SANDBOX]);
  const restarts = untrusted.some(([key]) => key.startsWith('queue.')) && (await observe(project)).daemon.running;
  print(restarts ? 'Trusted. The daemon takes up the queue after `ctxd stop` and `ctxd start`.' : 'Trusted.');
}

/** Invisible characters are spelled out, since they could make a command read as another. */
function grantText([key, json]: Grant): string {
  const visible = json.replace(/[\p{Cc}\p{Cf}]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
  return `  ${key}: ${visible}\n    ${EFFECTS.find(([pattern]) => pattern.test(key))?.[1]}`;
}
