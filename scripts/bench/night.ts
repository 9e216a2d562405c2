import { join } from 'node:path';
import { sumOf } from '../../src/core/lists.ts';
import { CTXD, type Scratch } from '../../tests/support/scratch.ts';
import { landFeatures, readJournal } from './history.ts';
import { compare, type Row, timeOf } from './measure.ts';
import {
  featureId,
  featureIds,
  NODE_TEST,
  pytestRunner,
  queueWithTests,
  runQueue,
  type SuiteRunner,
  suiteProject,
} from './suite-project.ts';

const NIGHT = 60;
/** This is about what node:test spends on starting each file. */
const PYTEST_WORK_MS = 50;

interface Cost {
  checks: number;
  bytes: number;
}

/** These rows are counts, so other load on the machine does not change them. */
export async function benchChecks(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const runner of [NODE_TEST, pytestRunner()]) {
    const [early, late] = [await costAt(runner, 10, ['part', 'tidy']), await costAt(runner, 150, ['part', 'tidy'])];
    rows.push(
      toRow(`${runner.name}: checks for the 150th feature, against the 10th`, 1, 'checks', late[0], early[0]),
      toRow('  for the next one, which changes a helper', 1, 'checks', late[1], early[1]),
    );
  }
  return rows;
}

export async function benchJournal(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const runner of [NODE_TEST, pytestRunner()]) {
    const [[early], [late]] = [await costAt(runner, 50, ['part']), await costAt(runner, 500, ['part'])];
    rows.push(
      toRow(`${runner.name}: journal bytes for the 500th feature, against the 50th`, 1.2, 'bytes', late, early),
    );
  }
  return rows;
}

export async function benchNight(): Promise<Row[]> {
  const night = `a night of ${NIGHT} features, against a loop of agent, suite, commit`;
  return [
    { name: `node:test: ${night}`, bar: 1.25, ...(await compareNights(NODE_TEST)) },
    { name: `pytest: ${night}`, bar: 1.25, ...(await compareNights(pytestRunner(PYTEST_WORK_MS))) },
    { name: '  with tests that take no time', ...(await compareNights(pytestRunner())) },
  ];
}

export async function benchCommands(): Promise<Row[]> {
  const [few, many] = [suiteProject(NODE_TEST, 1), suiteProject(NODE_TEST, 1)];
  try {
    await landFeatures(few, NODE_TEST, 50);
    await landFeatures(many, NODE_TEST, 500);
    const rows: Row[] = [];
    for (const args of [['show', featureId(25)], ['stats'], ['report'], ['events'], ['clean']]) {
      const time = (project: Scratch) => () => timeOf(project, [process.execPath, CTXD, ...args]);
      rows.push({
        name: `ctxd ${args[0]} after 500 features, against 50`,
        ...(await compare(5, time(many), time(few))),
      });
    }
    return rows;
  } finally {
    few.remove();
    many.remove();
  }
}

/** Builds one feature for each prefix, the first as the project's `number`th, and returns what each took. */
function costAt(runner: SuiteRunner, number: number, prefixes: string[]): Promise<Cost[]> {
  return inProject(runner, 1, async (project) => {
    await landFeatures(project, runner, number - 1);
    const ids = prefixes.map((prefix, index) => featureId(number + index, prefix));
    await queueWithTests(project, runner, ids);
    runQueue(project);
    const journal = readJournal(project);
    return ids.map((id) => {
      const entries = journal.filter((entry) => 'featureId' in entry && entry.featureId === id);
      const checks = entries.flatMap((entry) =>
        entry.type === 'job_finished' && 'checks' in entry.outcome ? entry.outcome.checks : [],
      );
      return {
        checks: checks.filter(({ reused }) => !reused).length,
        bytes: sumOf(entries, (entry) => Buffer.byteLength(JSON.stringify(entry)) + 1),
      };
    });
  });
}

function toRow(name: string, bar: number, what: keyof Cost, late: Cost, early: Cost): Row {
  return { name, bar, ratio: late[what] / early[what], detail: `${late[what]} ${what} against ${early[what]}` };
}

function compareNights(runner: SuiteRunner): Promise<Pick<Row, 'ratio' | 'detail'>> {
  const ids = featureIds(1, NIGHT);
  const withCtxd = async (project: Scratch): Promise<number> => {
    // Python compiles pytest's plugins on their first use, and cannot keep the result from inside the sandbox.
    timeOf(project, ['sh', '-c', runner.suite]);
    await queueWithTests(project, runner, ids);
    return runQueue(project);
  };
  const withLoop = async (project: Scratch): Promise<number> => {
    const step = `echo "$1" | CTXD_FEATURE_ID=$1 sh "$0" && ${runner.suite} && git add -A && git commit -qm "$1"`;
    return sumOf(ids, (id) => {
      project.write(Object.fromEntries([runner.test(id)]));
      return timeOf(project, ['sh', '-c', step, join(project.base, 'worker.sh'), id]);
    });
  };
  return compare(
    1,
    () => inProject(runner, NIGHT, withCtxd),
    () => inProject(runner, NIGHT, withLoop),
  );
}

function inProject<Result>(
  runner: SuiteRunner,
  testFiles: number,
  work: (project: Scratch) => Promise<Result>,
): Promise<Result> {
  const project = suiteProject(runner, testFiles);
  return work(project).finally(() => project.remove());
}
