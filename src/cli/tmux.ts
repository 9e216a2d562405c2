import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shell-quote';
import { CtxdError } from '../core/errors.ts';
import { ROLES } from '../core/schema/agent.ts';
import { oneLine } from '../core/text.ts';
import { loadFileLocks } from '../files/locks.ts';
import { makeRuntimeDir, type Project } from '../files/project.ts';
import { findProgram, handOver, ownCommand, type RunOptions, run } from '../process/run.ts';
import { isTerminal, print } from './terminal/output.ts';

type TmuxCommand = string[];

const NAME = 'ctxd';
const SESSION = `=${NAME}:`;

/** Panes are told apart by this option and addressed by id, so neither base-index nor a renamed window matters. */
const PART = '@ctxd-part';
const PRINT_PANE = ['-P', '-F', '#{pane_id}'];
/** A narrower status bar needs its room for the windows' names. */
const COLUMNS_FOR_STATUS = 120;
const SIZE_WITHOUT_TERMINAL = { columns: 160, rows: 48 };

const ctxd = (...args: string[]): string[] => ownCommand(args);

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

/** Joins the session on the board's window. The daemon is no part of it, so closing it stops nothing. */
export async function attach(tmux: Tmux): Promise<void> {
  const board = await withSessionLock(tmux.project, () => prepareSession(tmux));
  await tmux.run(['select-window', '-t', board], ['select-pane', '-t', board]);
  // $TMUX starts with the socket of the server that this terminal belongs to.
  const around = process.env.TMUX;
  if (around?.startsWith(`${tmux.socket},`)) return;
  if (!isTerminal || !process.stdin.isTTY) {
    const direct = quote(['tmux', '-S', tmux.socket, 'attach']);
    return print(`The session is ready. Join it from a terminal with \`ctxd attach\`, or \`${direct}\`.`);
  }
  const hint: TmuxCommand = ['display-message', 'Inside your own tmux: press the prefix twice to reach this one.'];
  const exitCode = await tmux.interact(['attach-session', '-t', SESSION], ...(around ? [hint] : []));
  // A client also exits 1 when its server is ended under it, which is just one more way to close the session.
  if (exitCode !== 0 && (await tmux.succeeds(['has-session', '-t', SESSION]))) {
    throw new CtxdError('tmux could not use this terminal. `ctxd watch` shows the board without it.');
  }
}

/** Two terminals that attach at the same moment would each add the windows that they find missing. */
async function withSessionLock<Value>(project: Project, work: () => Promise<Value>): Promise<Value> {
  makeRuntimeDir(project);
  const descriptor = openSync(join(project.runtimeDir, 'tmux.lock'), 'a');
  try {
    await loadFileLocks().waitForLock(descriptor);
    return await work();
  } finally {
    closeSync(descriptor);
  }
}

/** Opens the session, or puts back whichever of its parts were closed. Returns the board's pane. */
async function prepareSession(tmux: Tmux): Promise<string> {
  if (!(await tmux.succeeds(['has-session', '-t', SESSION]))) await createSession(tmux);
  const panes = await revivePanes(tmux);
  const ensure = async (part: string, create: TmuxCommand): Promise<string> => {
    const existing = panes.get(part);
    if (existing) return existing;
    const pane = await tmux.run(create);
    await tmux.run(...marks(pane, part));
    return pane;
  };
  const window = (name: string, command: string[]): Promise<string> =>
    ensure(name, ['new-window', '-d', '-t', SESSION, '-n', name, ...PRINT_PANE, ...command]);

  const board = await window('board', boardCommand(tmux));
  await ensure('output', ['split-window', '-d', '-h', '-l', '40%', '-t', board, ...PRINT_PANE, ...ctxd('logs', '-f')]);
  for (const role of ROLES) await window(role, ctxd('logs', '-f', '--role', role));
  await window('shell', []);
  return board;
}

async function createSession(tmux: Tmux): Promise<void> {
  const { columns, rows } = size();
  const named = ['-s', NAME, '-n', 'board', '-x', String(columns), '-y', String(rows)];
  await tmux.run(
    ['start-server'],
    // With either of these on, the session would end before anyone had joined it.
    ['set-option', '-g', 'destroy-unattached', 'off'],
    ['set-option', '-s', 'exit-unattached', 'off'],
    ['new-session', '-d', ...named, ...boardCommand(tmux)],
    ...marks(SESSION, 'board'),
    ...statusBar(tmux),
  );
}

/** A pane whose program ended stays, to show why, and starts again at the next `ctxd attach`. The shell just closes. */
function marks(pane: string, part: string): TmuxCommand[] {
  const set = (option: string, value: string): TmuxCommand => ['set-option', '-p', '-t', pane, option, value];
  return part === 'shell' ? [set(PART, part)] : [set(PART, part), set('remain-on-exit', 'on')];
}

async function revivePanes(tmux: Tmux): Promise<Map<string, string>> {
  const listing = await tmux.run(['list-panes', '-s', '-t', SESSION, '-F', `#{pane_id} #{pane_dead} #{${PART}}`]);
  const panes = new Map<string, string>();
  for (const [pane, dead, part] of listing.split('\n').map((line) => line.split(' '))) {
    if (!pane || !part) continue;
    if (dead === '1') await tmux.run(['respawn-pane', '-t', pane]);
    panes.set(part, pane);
  }
  return panes;
}

/** Quitting the board takes the user back to where they came from, and leaves the session whole. */
function boardCommand(tmux: Tmux): string[] {
  return ['sh', '-c', 'while "$@"; do "$0" detach-client; done', tmux.program, ...ctxd('watch')];
}

/** The paths travel in variables, since the status line would expand a `#` or a `%` in them. */
function statusBar({ project }: Tmux): TmuxCommand[] {
  const [node = '', main = ''] = ctxd();
  const variables = { CTXD_TMUX_ROOT: project.root, CTXD_TMUX_NODE: node, CTXD_TMUX_MAIN: main };
  const short = '#(cd "$CTXD_TMUX_ROOT" && "$CTXD_TMUX_NODE" "$CTXD_TMUX_MAIN" status --short)';
  return [
    ...Object.entries(variables).map((variable) => ['set-environment', '-g', ...variable]),
    ['set-option', '-t', SESSION, 'status-right', `#{?#{e|>=:#{client_width},${COLUMNS_FOR_STATUS}},${short} ,}`],
    ['set-option', '-t', SESSION, 'status-right-length', '80'],
  ];
}

function size(): { columns: number; rows: number } {
  const { columns, rows } = process.stdout;
  return columns && rows ? { columns, rows } : SIZE_WITHOUT_TERMINAL;
}
