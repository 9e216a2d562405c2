import { join } from 'node:path';
import { CtxdError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import type { Project } from '../../files/project.ts';
import { findProgram, handOver, type RunOptions, run } from '../../process/run.ts';

export type TmuxCommand = string[];

/**
 * Each repository has its own tmux server. It reads the user's configuration, as any tmux server does, and shares no session
 * with theirs.
 */
export class Tmux {
  readonly program: string;
  readonly socket: string;
  private readonly options: RunOptions;

  constructor(readonly project: Project) {
    const program = findProgram('tmux');
    if (!program) {
      throw new CtxdError('tmux is not on PATH. Install it, or use `ctxd watch`, which shows the board without it.');
    }
    this.program = program;
    this.socket = join(project.runtimeDir, 'tmux.sock');
    // A new pane starts in the client's folder. Naming it with -c instead would have tmux expand any # in it.
    this.options = { cwd: project.root, env: { ...process.env, TMUX: undefined, TMUX_PANE: undefined } };
  }

  async run(...commands: TmuxCommand[]): Promise<string> {
    const { exitCode, stdout, stderr } = await run(this.argv(commands), this.options);
    if (exitCode === 0) return stdout.trimEnd();
    throw new CtxdError(`tmux failed: ${oneLine(stderr)}. ctxd needs tmux 3.1 or later; \`ctxd watch\` needs none.`);
  }

  async succeeds(...commands: TmuxCommand[]): Promise<boolean> {
    return (await run(this.argv(commands), this.options)).exitCode === 0;
  }

  /** Runs the commands as a client on this terminal. */
  interact(...commands: TmuxCommand[]): Promise<number | null> {
    return handOver(this.argv(commands), this.options);
  }

  /** tmux takes a `;` at the end of an argument for the end of the command, unless it is escaped. */
  private argv(commands: TmuxCommand[]): string[] {
    const words = commands.flatMap((command) => [';', ...command.map((word) => word.replace(/;$/, '\\;'))]);
    return [this.program, '-u', '-S', this.socket, ...words.slice(1)];
  }
}
