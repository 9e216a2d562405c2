import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { NO_SANDBOX, recordGrants } from '../../src/team/trust/store.ts';
import { hasSandbox } from './machine.ts';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
export const CTXD = join(CHECKOUT, 'dist', 'ctxd.js');

/** The user's git runs in a time zone of its own. Reflogs record it, which tells the user's moves from ctxd's. */
export const USER_ZONE = { name: 'USR-0:01', offset: '+0001' };

/** A git repository with a home of its own, and the built ctxd to run in it. Nothing of the real user is inherited. */
export class Scratch {
  readonly base = realpathSync(mkdtempSync(join(tmpdir(), 'ctxd-test-')));
  readonly home = join(this.base, 'home');
  root: string;
  /** The ctxd to run. */
  program = [process.execPath, CTXD];
  env: Record<string, string> = {
    PATH: process.env.PATH,
    HOME: this.home,
    LANG: 'C.UTF-8',
    XDG_RUNTIME_DIR: join(this.base, 'run'),
    GIT_CONFIG_NOSYSTEM: '1',
  };
  private readonly children = new Set<ChildProcess>();

  constructor(files: Record<string, string> = { 'README.md': 'A project.\n' }, folder = 'repo') {
    this.root = join(this.base, folder);
    for (const path of [this.root, this.home]) mkdirSync(path, { recursive: true });
    writeFileSync(join(this.home, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
    this.git('init', '-q', '-b', 'main');
    // Where the machine has no sandbox, the user has said yes to that once.
    if (!hasSandbox) recordGrants({ commonDir: join(this.root, '.git') }, [NO_SANDBOX]);
    if (Object.keys(files).length > 0) this.commit(files, 'Start');
  }

  /** Files that start with `#!` are made executable. */
  write(files: Record<string, string>) {
    for (const [name, content] of Object.entries(files)) {
      const path = join(this.root, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
    }
  }

  read(name: string) {
    return readFileSync(join(this.root, name), 'utf8');
  }

  has(name: string) {
    return existsSync(join(this.root, name));
  }

  /** Commits these files and no others. */
  commit(files: Record<string, string>, message = 'Change') {
    this.write(files);
    this.git('add', '-f', '--', ...Object.keys(files));
    this.git('commit', '-q', '-m', message, '--', ...Object.keys(files));
    return this.git('rev-parse', 'HEAD');
  }

  git(...args: string[]) {
    const env = { ...this.env, TZ: USER_ZONE.name };
    const result = spawnSync('git', args, { cwd: this.root, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
    if (result.status !== 0) throw new Error(`git ${args.join(' ')}: ${result.stderr}`);
    return result.stdout.trimEnd();
  }

  /** Starts ctxd. `output` grows while it runs; `exited` gives the result. */
  spawn(args: string[], { input = '', cwd = this.root, env = {} } = {}) {
    const child = spawn(this.program[0], [...this.program.slice(1), ...args], { cwd, env: { ...this.env, ...env } });
    this.children.add(child);
    child.once('exit', () => this.children.delete(child));
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'])
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.on('error', () => {}).end(input);
    const exited = new Promise<{ code: number | null; stdout: string; stderr: string }>((done) =>
      child.on('close', (code) => done({ code, ...output })),
    );
    return { child, output, exited };
  }

  ctxd(...args: string[]) {
    return this.spawn(args).exited;
  }

  /** Runs a command that must exit 0, and returns its stdout. */
  async ok(...args: string[]) {
    const { code, stdout, stderr } = await this.ctxd(...args);
    if (code !== 0) throw new Error(`ctxd ${args.join(' ').slice(0, 200)} exited ${code}:\n${stdout}${stderr}`);
    return stdout.trimEnd();
  }

  async json(...args: string[]) {
    const { stdout, stderr } = await this.ctxd(...args, '--json');
    if (!stdout) throw new Error(`ctxd ${args.join(' ')} --json printed nothing:\n${stderr}`);
    return JSON.parse(stdout);
  }

  /** Also ends whatever `spawn` started that still runs. */
  remove() {
    for (const child of this.children) child.kill('SIGKILL');
    rmSync(this.base, { recursive: true, force: true, maxRetries: 5 });
  }
}
