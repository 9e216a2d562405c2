import type { Agent } from '../core/schema/agent.ts';
import { type Env, type RunResult, run } from '../process/run.ts';
import type { Adapter, Call } from './adapter.ts';
import { ADAPTERS, environmentOf, findAgentProgram } from './adapters.ts';

interface Probe {
  installed: boolean;
  version: string | null;
  /** Null means that there is no telling. A login is never tried against the service, so it may have expired. */
  loggedIn: boolean | null;
  /** ctxd passes these flags, and the installed CLI no longer has them. */
  missingFlags: string[];
  /** A program that could not even give its version or its help said this instead. */
  failure?: string;
}

const PROBE_SECONDS = 30;
const NO_ANSWER: RunResult = { exitCode: null, stdout: '', stderr: '' };
/** A flag's own line starts like "  -m, --model". One that another's description mentions stands further right. */
const FLAG_LINE = /^ {0,8}-[\w-]+(, -[\w-]+)*/gm;

/** Asks the CLI about itself, spending no tokens. A `command` agent is never run, since any run may be real work. */
export async function probeAgent(agent: Agent, env: Env, cwd: string, sandbox: readonly string[] = []): Promise<Probe> {
  const adapter = ADAPTERS[agent.cli];
  const program = findAgentProgram(agent, env, cwd);
  if (!program || !adapter.product) {
    return { installed: program !== null, version: null, loggedIn: null, missingFlags: [] };
  }
  const agentEnv = environmentOf(agent, env);
  const options = { cwd, env: agentEnv, timeoutSeconds: PROBE_SECONDS };
  // A broken installation is something to report, not a reason to stop asking.
  const ask = (args: string[]): Promise<RunResult> =>
    run([...sandbox, ...program, ...args], options).catch(() => NO_ANSWER);
  const succeeds = async (args: string[]): Promise<boolean | null> => {
    const { exitCode } = await ask(args);
    return exitCode === null ? null : exitCode === 0;
  };
  const [version, usage] = await Promise.all([ask(['--version']), ask(adapter.product.helpArgs)]);
  const help = `${usage.stdout}\n${usage.stderr}`;
  const offered = new Set(help.match(FLAG_LINE)?.flatMap((flags) => flags.trim().split(', ')));
  return {
    installed: true,
    version: version.stdout.match(/\d+\.\d+\.\d+[\w.+-]*/)?.[0] ?? null,
    loggedIn: await adapter.product.isLoggedIn({ agent, env: agentEnv, help, succeeds }),
    // Help that did not come says nothing about flags.
    missingFlags: usage.exitCode === 0 ? flagsPassed(adapter, agent).filter((flag) => !offered.has(flag)) : [],
    failure: version.exitCode === 0 || usage.exitCode === 0 ? undefined : `${version.stderr}${version.stdout}`.trim(),
  };
}

/** Returns every flag of every kind of run, leaving out the user's own `args`. */
function flagsPassed(adapter: Adapter, agent: Agent): string[] {
  const call: Omit<Call, 'access' | 'sandboxed'> = {
    agent: { ...agent, model: 'model', args: [] },
    task: 'review',
    prompt: '@',
    schema: { type: 'object', properties: {} },
    maxUsd: 1,
    cwd: '/',
    env: {},
    file: (name) => name,
  };
  const args = (['write', 'read'] as const).flatMap((access) =>
    [true, false].flatMap((sandboxed) => adapter.launch({ ...call, access, sandboxed }).args),
  );
  return [...new Set(args.filter((word) => /^--?[a-z]/i.test(word)))];
}
