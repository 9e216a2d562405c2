// Times `ctxd import` of 2,000 entries against `ctxd status` on the list that it made, and on an empty queue.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { CTXD, Scratch } from '../../tests/support/scratch.ts';
import { compare, type Row, timeOf } from './measure.ts';

const ENTRIES = 2000;
const ROUNDS = 5;
const BAR = 10;

export async function benchImport(): Promise<(Row & { bar: number })[]> {
  const project = new Scratch();
  const ctxd = (...args: string[]): number => timeOf(project, [process.execPath, CTXD, ...args]);
  const afresh = (...args: string[]): number => {
    rmSync(join(project.root, '.git', 'ctxd'), { recursive: true, force: true });
    return ctxd(...args);
  };
  try {
    const rows = [];
    for (const [file, text] of Object.entries(lists())) {
      project.write({ [file]: text });
      const times = await compare(
        ROUNDS,
        () => afresh('import', file),
        () => afresh('status'),
      );
      rows.push({ name: `import of ${file}, against an empty status`, bar: BAR, ...times });
      const after = await compare(
        ROUNDS,
        () => afresh('import', file),
        () => ctxd('status'),
      );
      rows.push({ name: `import of ${file}, against status after it`, bar: BAR, ...after });
    }
    return rows;
  } finally {
    project.remove();
  }
}

/** Each entry waits for the one before it, where the format can say so. */
function lists(): Record<string, string> {
  const entries = Array.from({ length: ENTRIES }, (_, index) => ({
    id: `T${index}`,
    words: `The page of report ${index} lists its rows, newest first`,
    after: index === 0 ? [] : [`T${index - 1}`],
    steps: [`Open report ${index}`, 'Add two rows', 'See that the later one is on top'],
  }));
  const own = entries.map(({ id, words, after }) => ({
    id,
    behavior: words,
    verification: `node --test tests/${id}.test.js`,
    dependsOn: after,
  }));
  const beads = entries.map(({ id, words, after, steps }) => ({
    id,
    title: words,
    description: steps.join('. '),
    issue_type: 'task',
    dependencies: after.map((each) => ({ depends_on_id: each, type: 'blocks' })),
  }));
  const jsonLines = (values: object[]): string => values.map((value) => JSON.stringify(value)).join('\n');
  return {
    'features.jsonl': jsonLines(own),
    'features.yaml': own
      .flatMap((each) =>
        Object.entries(each).map(([key, value], line) => `${line === 0 ? '-' : ' '} ${key}: ${JSON.stringify(value)}`),
      )
      .join('\n'),
    'feature_list.json': JSON.stringify(
      entries.map(({ words, steps }) => ({ description: words, steps, passes: false })),
      null,
      2,
    ),
    'issues.jsonl': jsonLines(beads),
    'tasks.md': entries.map(({ words, steps }) => [`- [ ] ${words}`, ...steps].join('\n  - [ ] ')).join('\n'),
  };
}
