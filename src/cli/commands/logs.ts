import { EventEmitter, on, once } from 'node:events';
import { type Command, Option } from 'commander';
import { featureNamed, findFeature } from '../../core/ids.ts';
import type { State } from '../../core/machine/state.ts';
import { ROLES, type Role } from '../../core/schema/agent.ts';
import type { Entry, Step } from '../../core/schema/events.ts';
import { ROLE_OF } from '../../core/schema/job.ts';
import { plain } from '../../core/text.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject, type Project } from '../../files/project.ts';
import { LogReader } from '../../journal/activity.ts';
import { followJournal, onChange, readEntries } from '../../journal/read.ts';
import { define } from '../define.ts';
import { warn } from '../terminal/output.ts';
import { JobLogText, selectJobs } from '../text/job-log.ts';

interface Flags {
  follow?: boolean;
  raw?: boolean;
  json?: boolean;
  role?: Role;
}

export function register(program: Command): void {
  define(program, 'logs [id]', "Show what a feature's agents and checks printed; by default the latest one's", [
    'ctxd logs F01',
    'ctxd logs -f',
    'ctxd logs -f --role critic',
  ])
    .option('-f, --follow', 'keep printing as jobs run')
    .option('--raw', "print the agents' own streams")
    .addOption(new Option('--role <role>', "only this role's jobs").choices(ROLES))
    .addOption(new Option('--json', 'print one JSON value').conflicts(['follow', 'raw']))
    .action(logs);
}

async function logs(id: string | undefined, { follow, raw, json, role }: Flags): Promise<void> {
  const project = findProject();
  const loaded = await observe(project);
  const subject = id === undefined ? undefined : subjectNamed(loaded.state, id);
  const isWanted = (job: Step): boolean =>
    job.task !== 'land' && (!role || ROLE_OF[job.task] === role) && (!subject || subjectOf(job) === subject);

  const featureId = subject !== undefined && loaded.state.features.has(subject) ? subject : undefined;
  const past = readEntries(project, loaded, featureId);
  const latest = past.filter((entry) => entry.type === 'job_started').findLast(isWanted);
  const shown = latest ? selectJobs(past, (job) => isWanted(job) && subjectOf(job) === subjectOf(latest)) : [];
  if (json) return writePieces(jobsAsJson(project, shown));

  const text = new JobLogText(project, raw ? 'raw' : 'jsonl', process.stdout);
  // A pipe gets an agent's own stream unchanged, and a terminal only its text.
  const printJobs = (entries: Entry[]): Promise<void> =>
    writePieces(text.read(entries), raw && process.stdout.isTTY ? plain : String);
  await printJobs(shown);
  if (!latest) warn(follow ? `Waiting for ${role ? `the ${role}'s first` : 'a'} job.` : 'No such job has run yet.');
  if (!follow) return;
  for await (const entries of followChanges(project, loaded.bytes, text))
    await printJobs(selectJobs(entries, isWanted));
}

/** Gives the journal's new entries, and an empty list whenever the running job's log may have grown. */
async function* followChanges(project: Project, from: number, text: JobLogText): AsyncGenerator<Entry[]> {
  const events = new EventEmitter();
  // Changes wait here in order while a slow reader holds the printing up.
  const changed = on(events, 'change');
  followJournal(project, from, (entries) => events.emit('change', entries));
  let watched: { path: string; stop(): void } | undefined;
  for (;;) {
    const path = text.log?.path;
    if (path && path !== watched?.path) {
      watched?.stop();
      watched = { path, stop: onChange(path, () => events.emit('change', [])) };
    }
    const [entries] = (await changed.next()).value;
    yield entries;
  }
}

/** Waits for a slow reader, or all that it has not taken yet would pile up in memory. */
async function writePieces(pieces: Iterable<string>, clean: (text: string) => string = String): Promise<void> {
  for (const piece of pieces) {
    if (!process.stdout.write(clean(piece))) await once(process.stdout, 'drain');
  }
}

/** The id may be a feature's, or that of a one-off job such as a dispatch. */
function subjectNamed(state: State, id: string): string {
  const isOneOff = /^E\d+$/i.test(id) && Number(id.slice(1)) <= state.lastNumber.E && !findFeature(state, id);
  return isOneOff ? id.toUpperCase() : featureNamed(state, id).spec.id;
}

function subjectOf({ featureId, errandId }: Step): string | null {
  return featureId ?? errandId;
}

/** Gives one JSON array in pieces, with a line for each activity. */
function* jobsAsJson(project: Project, entries: Entry[]): Generator<string> {
  const jobs = entries.filter((entry) => entry.type === 'job_started');
  yield '[';
  for (const [index, { jobId, task, agent, attempt }] of jobs.entries()) {
    const fields = JSON.stringify({ jobId, task, agent, attempt }).slice(1, -1);
    yield `${index === 0 ? '' : ','}\n  {${fields},"activity":[`;
    let separator = '';
    for (const batch of new LogReader(project, jobId, 'jsonl').readActivity()) {
      yield separator + batch.map((activity) => `\n    ${JSON.stringify(activity)}`).join(',');
      separator = ',';
    }
    yield '\n  ]}';
  }
  yield jobs.length === 0 ? ']\n' : '\n]\n';
}
