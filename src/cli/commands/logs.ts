import { type Command, Option } from 'commander';
import { ROLES, type Role } from '../../core/agent.ts';
import type { Entry, EventOf } from '../../core/events.ts';
import { featureNamed } from '../../core/ids.ts';
import { ROLE_OF } from '../../core/job.ts';
import { observe } from '../../daemon/observe.ts';
import { findProject } from '../../files/project.ts';
import { followJournal, readEntries } from '../../journal/read.ts';
import { define } from '../define.ts';
import { JobPrinter } from '../job-printer.ts';
import { printJson, warn } from '../output.ts';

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
  const isErrand = id !== undefined && /^E\d+$/.test(id) && !loaded.state.features.has(id);
  const wanted = id === undefined || isErrand ? id : featureNamed(loaded.state, id).spec.id;
  const subject = (job: EventOf<'job_started'>): string | null => job.featureId ?? job.errandId;
  const jobsIn = (entries: Entry[]) =>
    entries
      .filter((entry) => entry.type === 'job_started')
      .filter(
        (job) => job.task !== 'land' && (!role || ROLE_OF[job.task] === role) && (!wanted || subject(job) === wanted),
      );

  const all = jobsIn(readEntries(project, loaded, isErrand ? undefined : wanted));
  const latest = all.at(-1);
  const jobs = all.filter((job) => latest && subject(job) === subject(latest));
  const printer = new JobPrinter(project, raw ? 'raw' : 'jsonl');
  if (json)
    return printJson(
      jobs.map(({ jobId, task, agent, attempt }) => ({
        jobId,
        task,
        agent,
        attempt,
        activity: printer.activityOf(jobId),
      })),
    );
  for (const job of jobs) printer.show(job);
  if (!latest) warn(follow ? `Waiting for ${role ? `the ${role}'s first` : 'a'} job.` : 'No job has run yet.');
  if (!follow) return;
  printer.follow();
  followJournal(project, loaded.bytes, (entries) => {
    for (const job of jobsIn(entries)) printer.show(job);
  });
}
