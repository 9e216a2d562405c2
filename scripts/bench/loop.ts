import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { CTXD, type Scratch } from '../../tests/support/scratch.ts';
import { compare, type Row, timeOf } from './measure.ts';
import { benchProject, drafts, queue } from './project.ts';

const FEATURES = 40;

export async function benchLoop(): Promise<Row[]> {
  const fresh = (settings: object, measure: (project: Scratch) => Promise<number> | number) => async () => {
    const project = benchProject(settings);
    return Promise.resolve(measure(project)).finally(() => project.remove());
  };
  const against = (settings: object, rounds: number) => compare(rounds, fresh(settings, ctxdRun), fresh({}, shellLoop));
  // Makes the embedded queue's database, which a machine pays for once.
  await fresh({ backend: 'embedded' }, (project) => ctxdRun(project, 1))();
  return [
    { name: '40 features, against a shell loop', bar: 15, ...(await against({}, 5)) },
    { name: '  without the sandbox', ...(await against({ sandbox: 'off' }, 3)) },
    { name: '  on the embedded queue', ...(await against({ backend: 'embedded' }, 3)) },
  ];
}

/** ctxd's time includes making both of its clones. */
export async function benchLargeRepository(): Promise<Row[]> {
  const project = benchProject({ files: 50_000 });
  try {
    return [
      {
        name: '40 features in 50,000 files, against the shell loop there',
        bar: 8,
        ...(await compare(
          1,
          () => ctxdRun(project),
          () => shellLoop(project),
        )),
      },
    ];
  } finally {
    project.remove();
  }
}

/** Measures the time for forty more features, in a list that already holds this many. */
export async function benchGrowth(): Promise<Row[]> {
  const among = (size: number) => async () => {
    const project = benchProject();
    try {
      const waiting = drafts(size - FEATURES - 1, 'W').map((draft) => ({ ...draft, dependsOn: ['held'] }));
      await queue(project, [{ id: 'held', behavior: 'It holds the others back' }, ...waiting]);
      await project.ok('block', 'held', '--reason', 'Not part of the measurement');
      return await ctxdRun(project, FEATURES, 3);
    } finally {
      project.remove();
    }
  };
  return [
    { name: 'A feature among 2,000, against one among 200', bar: 1.5, ...(await compare(3, among(2000), among(200))) },
  ];
}

/** Measures a feature with forty gates, in a home with this many folders. */
export async function benchHome(): Promise<Row[]> {
  const among = (entries: number) => async () => {
    const project = benchProject({ sandbox: 'required' });
    try {
      for (let index = 0; index < entries; index++) mkdirSync(join(project.home, `entry-${index}`));
      await queue(project, [{ id: 'F1', behavior: 'It has many checks', verification: 'test -f F1.txt' }]);
      const team = JSON.parse(project.read('.claude-team.json'));
      const gates = { static: Array.from({ length: FEATURES }, (_, index) => `true ${index}`) };
      project.commit({ '.claude-team.json': JSON.stringify({ ...team, verify: { ...team.verify, gates } }) });
      return timeOf(project, [process.execPath, CTXD, 'run']);
    } finally {
      project.remove();
    }
  };
  const name = 'Checks in a home of 900 entries, against one of 10';
  return [{ name, bar: 1.5, ...(await compare(3, among(900), among(10))) }];
}

async function ctxdRun(project: Scratch, count = FEATURES, exitCode = 0): Promise<number> {
  await queue(project, drafts(count));
  const time = timeOf(project, [process.execPath, CTXD, 'run'], exitCode);
  const { passing } = (await project.json('status')).counts;
  if (passing !== count) throw new Error(`Only ${passing} of ${count} features passed`);
  return time;
}

function shellLoop(project: Scratch): number {
  const step = `echo "$id" | CTXD_FEATURE_ID=$id sh "$0" && sh -c "test -f $id.txt" && git add -A && git commit -qm "$id"`;
  const ids = drafts(FEATURES, 'S').map(({ id }) => id);
  return timeOf(project, [
    'sh',
    '-c',
    `for id in ${ids.join(' ')}; do ${step} || exit 1; done`,
    join(project.base, 'agent.sh'),
  ]);
}
