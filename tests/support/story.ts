import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { statusView } from '../../src/core/view/status.ts';
import { observe } from '../../src/daemon/rpc/observe.ts';
import { projectOf } from './project.ts';
import { queueDrafts } from './queue-drafts.ts';
import { Scratch } from './scratch.ts';

export interface StoryOptions {
  /** Committed. */
  files?: Record<string, string>;
  /** Keys of the team file. `agents` are added to the scripted ones, or replace those of the same name. */
  team?: Record<string, unknown> & { agents?: ({ name: string } & Record<string, unknown>)[] };
  /** Shell scripts by agent name. An array has one for each attempt, and its last repeats. */
  agents?: Record<string, string | string[]>;
  folder?: string;
  /** Lets ctxd detect the setup, cache and gates that `team` leaves out. By default there are none. */
  detects?: boolean;
  /** Has each Worker note the files that it left, for the promise checker. It costs a few processes a run. */
  recordsFiles?: boolean;
}

/** Builds the feature that `add` queues by default. */
export const BUILDS_IT = 'echo done > "$CTXD_FEATURE_ID.txt"';
export const NO_FINDINGS = `echo '{"findings":[]}'`;

/** A shell line that answers with this JSON. */
export const answer = (value: unknown) => `cat <<'JSON'\n${JSON.stringify(value)}\nJSON`;

/** Each feature's state, or why it is blocked, with its attempts. */
export const outcomes = (features) =>
  features.map(({ state, blocked, attempts }) => `${blocked?.reason ?? state} ${attempts}`);

/**
 * A scratch repository with scripted `command` agents, which are shell scripts. They find their prompt in the file
 * `$PROMPT`, and they and the checks may keep notes for the test in the folder `$NOTES`.
 */
export class Story extends Scratch {
  readonly notes = join(this.base, 'notes');
  private readonly scripted = new Set<string>();
  private readonly recordsFiles: boolean;
  private readonly detects: boolean;
  private team: StoryOptions['team'];

  constructor({ files, team = {}, agents = {}, folder, detects = false, recordsFiles = false }: StoryOptions = {}) {
    super(files, folder);
    this.detects = detects;
    this.recordsFiles = recordsFiles;
    for (const each of ['notes', 'calls', 'agents']) mkdirSync(join(this.base, each));
    // Shared, so that the embedded queue's database is made once for the whole suite.
    this.env.XDG_CACHE_HOME = join(tmpdir(), `ctxd-test-cache-${process.getuid?.()}`);
    this.env.NOTES = this.notes;
    if (process.env.CTXD_QUEUE) this.env.CTXD_QUEUE = process.env.CTXD_QUEUE;
    const all = { planner: 'true', worker: BUILDS_IT, critic: NO_FINDINGS, ...agents };
    for (const [name, script] of Object.entries(all)) this.script(name, script);
    this.configure(team);
    this.commit({ '.claude-team.json': this.read('.claude-team.json') }, 'Add the team');
  }

  /** Sets what an agent does from its next run on. */
  script(name: string, script: string | string[]) {
    const steps = [script].flat();
    const cases = steps.map((step, index) => `${index < steps.length - 1 ? index + 1 : '*'})\n${step}\n;;`);
    const calls = join(this.base, 'calls');
    const record = [
      `n=1; while [ -e '${calls}'/$n.call ]; do n=$((n+1)); done`,
      `export PROMPT='${calls}'/$n.prompt`,
      'cat > "$PROMPT"',
      `echo "$CTXD_AGENT $CTXD_TASK $CTXD_ATTEMPT $CTXD_FEATURE_ID" > '${calls}'/$n.call`,
      ...(this.recordsFiles ? [recordFiles(calls)] : []),
    ];
    writeFileSync(this.scriptPath(name), [...record, 'case "$CTXD_ATTEMPT" in', ...cases, 'esac', ''].join('\n'));
    this.scripted.add(name);
  }

  /** Changes top-level keys of the team file in the checkout. */
  configure(changes: StoryOptions['team']) {
    this.team = { ...this.team, ...changes };
    const agents = new Map<string, object>();
    for (const name of this.scripted)
      agents.set(name, { name, cli: 'command', command: ['sh', this.scriptPath(name)] });
    for (const agent of this.team.agents ?? [])
      agents.set(agent.name, agent.cli ? agent : { ...agents.get(agent.name), ...agent });
    const keys = this.detects ? this.team : withNothingDetected(this.team);
    this.write({ '.claude-team.json': JSON.stringify({ ...keys, agents: [...agents.values()] }, null, 2) });
  }

  /** Queues a feature under this id. Unless the flags say otherwise, it passes once the file `<id>.txt` exists. */
  add(id: string, ...flags: string[]) {
    if (flags.length === 0) return queueDrafts(this, [{ id, verification: `test -f ${id}.txt` }]);
    const verify = flags.includes('--verify') ? [] : ['--verify', `test -f ${id}.txt`];
    return this.ok('add', `The behaviour of ${id}`, '--id', id, ...verify, ...flags);
  }

  /** Runs the daemon to its end, and returns the status. */
  async run() {
    const { code, stdout, stderr } = await this.ctxd('run');
    if (code !== 0 && code !== 3) throw new Error(`ctxd run exited ${code}:\n${stdout}${stderr}`);
    // Read here, which spares every scenario a process.
    const { state, daemon } = await observe(projectOf(this));
    return { code, stdout, stderr, ...JSON.parse(JSON.stringify(statusView(state, daemon))) };
  }

  status() {
    return this.json('status');
  }

  show(id: string) {
    return this.json('show', id);
  }

  /** The agent runs so far, optionally of one task. */
  calls(task?: string) {
    const folder = join(this.base, 'calls');
    const numbers = readdirSync(folder)
      .filter((name) => name.endsWith('.call'))
      .map((name) => Number.parseInt(name, 10));
    return numbers
      .sort((a, b) => a - b)
      .map((number) => {
        const [agent, task, attempt, featureId] = readFileSync(join(folder, `${number}.call`), 'utf8')
          .trim()
          .split(' ');
        return {
          agent,
          task,
          attempt: Number(attempt),
          featureId,
          prompt: readFileSync(join(folder, `${number}.prompt`), 'utf8'),
        };
      })
      .filter((call) => !task || call.task === task);
  }

  /** Lists, for each Worker that came to its end, the files that it added or changed, each with the SHA-1 of its bytes. */
  filesLeft() {
    const folder = join(this.base, 'calls');
    const read = (name: string) => readFileSync(join(folder, name), 'utf8').split('\n');
    return readdirSync(folder)
      .filter((name) => name.endsWith('.left'))
      .map((name) => {
        const found = new Set(read(name.replace('.left', '.found')));
        const lines = read(name).filter((line) => /^\w{40} /.test(line) && !found.has(line));
        const files = lines.map((line) => ({ sha1: line.slice(0, 40), path: line.slice(42) }));
        return { at: statSync(join(folder, name)).mtimeMs, files };
      });
  }

  /** The lines that scripts have appended to `$NOTES/<name>`. */
  noted(name: string) {
    const path = join(this.notes, name);
    return existsSync(path) ? readFileSync(path, 'utf8').split('\n').filter(Boolean) : [];
  }

  /** Lets a script that waits with `until(name)` go on. */
  release(name: string) {
    writeFileSync(join(this.notes, name), 'go\n');
  }

  /** The journal's complete entries. Cheap enough to poll. */
  entries(type?: string) {
    const path = join(this.root, '.git', 'ctxd', 'journal.jsonl');
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(1, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((entry) => !type || entry.type === type);
  }

  private scriptPath(name: string) {
    return join(this.base, 'agents', `${name}.sh`);
  }
}

/** Makes shell lines that list a Worker's uncommitted files, as it starts and as it ends. */
function recordFiles(calls: string) {
  return `if [ "$CTXD_TASK" = implement ]; then
  record_in=$PWD record_as='${calls}'/$n
  record_files() { (cd "$record_in" && git ls-files -z -o -m --exclude-standard | xargs -0 -r sh -c 'find "$@" -maxdepth 0 -type f -exec sha1sum {} +' sh) >"$record_as.$1" 2>/dev/null; }
  record_files found; trap 'record_files left || :' EXIT
fi`;
}

function withNothingDetected(team) {
  const gates = { static: [], integration: [], e2e: [], ...team.verify?.gates };
  return { ...team, workspace: { setup: null, cache: [], ...team.workspace }, verify: { ...team.verify, gates } };
}

/** A shell line that waits until the test calls `release(name)`. */
export const until = (name: string) => `while [ ! -e "$NOTES/${name}" ]; do sleep 0.05; done`;
