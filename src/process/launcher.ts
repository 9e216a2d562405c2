import { randomUUID } from 'node:crypto';
import { BatchProcess } from './batch.ts';
import { quoted } from './quote.ts';
import type { Env, ExecResult } from './run.ts';

/**
 * Runs short programs through shells that stay up. Node starts a program by forking itself, which stalls a daemon for
 * longer than most git commands run; a shell forks in a fraction of that.
 */
export class Launcher {
  private readonly idle: BatchProcess[] = [];

  constructor(private readonly env: Env) {}

  /** `env` is added to the launcher's own. */
  async run(argv: readonly string[], cwd: string, env: Env = {}): Promise<ExecResult> {
    const shell = this.idle.pop() ?? new BatchProcess({ argv: ['/bin/sh'], cwd: '/', env: this.env });
    const [divider, end] = [randomUUID(), randomUUID()];
    const variables = Object.entries(env).map(([name, value]) =>
      value === undefined ? `unset ${name};` : `export ${name}=${quoted(value)};`,
    );
    const command = `exec 2>&1 >&3 3>&- </dev/null; ${variables.join('')} cd -P -- ${quoted(cwd)} && exec ${argv.map(quoted).join(' ')}`;
    // The braces make a request that is cut short a syntax error, and not a shorter command.
    const request = `{ said=$(${command}); printf '%s' ${divider} $? ${divider} "$said" ${end}; } 3>&1\n`;
    const answer = await shell.ask(request, (reader) => reader.upTo(end));
    this.idle.push(shell);
    const [stdout = '', exitCode, stderr = ''] = answer.toString().split(divider);
    return { exitCode: Number(exitCode), stdout, stderr };
  }
}
