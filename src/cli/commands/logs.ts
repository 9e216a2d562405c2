import { type Command, Option } from 'commander';
import { featureNamed, findFeature } from '../../core/ids.ts';
import type { State } from '../../core/machine/state.ts';
import { ROLES, type Role } from '../../core/schema/agent.ts';
import type { Entry, Step } from '../../core/schema/events.ts';
import { ROLE_OF } from '../../core/schema/job.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject, type Project } from '../../files/project.ts';
import { logReader } from '../../journal/activity.ts';
import { followJournal, readEntries } from '../../journal/read.ts';
import { define } from '../define.ts';
import { printJson, warn } from '../terminal/output.ts';
import { JobPrinter, ofJobs } from '../text/job-printer.ts';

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
  const shown = latest ? ofJobs(past, (job) => isWanted(job) && subjectOf(job) === subjectOf(latest)) : [];
  if (json) return printJson(jobsAsData(project, shown));

  const printer = new JobPrinter(project, raw ? 'raw' : 'jsonl');
  for (const entry of shown) printer.take(entry);
  if (!latest) warn(follow ? `Waiting for ${role ? `the ${role}'s first` : 'a'} job.` : 'No such job has run yet.');
  if (!follow) return;
  printer.follow();
  followJournal(project, loaded.bytes, (entries) => {
    for (const entry of ofJobs(entries, isWanted)) printer.take(entry);
  });
}

/** The id may be a feature's, or that of a one-off job such as a dispatch. */
function subjectNamed(state: State, id: string): string {
  const isOneOff = /^E\d+$/i.test(id) && Number(id.slice(1)) <= state.lastNumber.E && !findFeature(state, id);
  return isOneOff ? id.toUpperCase() : featureNamed(state, id).spec.id;
}

function subjectOf({ featureId, errandId }: Step): string | null {
  return featureId ?? errandId;
}

function jobsAsData(project: Project, entries: Entry[]): unknown[] {
  return entries
    .filter((entry) => entry.type === 'job_started')
    .map(({ jobId, task, agent, attempt }) => {
      const activity = logReader(project, jobId, 'jsonl')().map((line) => JSON.parse(line));
      return { jobId, task, agent, attempt, activity };
    });
}
