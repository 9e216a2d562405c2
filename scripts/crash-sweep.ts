// npm run crash-sweep -- [--kills 1000] [--minutes N] [--seed 1] [--backend redis|embedded] [--story NAME]
//
// Kills the daemon at one point after another. A round ends once a story has been built without meeting a point that
// the round has not tried. Every story is checked, and the first one that breaks a promise is kept for inspection.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Command, Option } from 'commander';
import { wholeNumber } from '../src/cli/define.ts';
import { duration } from '../src/core/text.ts';
import {
  answerThroughCrashes,
  buildThroughCrashes,
  crashStory,
  goBackThroughCrashes,
  runErrandsThroughCrashes,
} from '../tests/support/crash-story.ts';
import { assertPromises } from '../tests/support/promises.ts';
import { questionsStory } from '../tests/support/questions.ts';
import { Story } from '../tests/support/story.ts';
import { waysBackStory } from '../tests/support/ways-back.ts';

/** Lone kills come first, since a point that is met after another kill is met in a different state. */
const CHANCES = [0.1, 0.3];
const VARIANTS = [
  { sandbox: 'auto', targetBranch: 'main' },
  { sandbox: 'off', targetBranch: 'night' },
  { sandbox: 'off', targetBranch: 'main' },
  { sandbox: 'auto', targetBranch: 'night' },
];

const PLOTS = {
  build: buildThroughCrashes,
  'ways-back': goBackThroughCrashes,
  questions: answerThroughCrashes,
  'one-off': runErrandsThroughCrashes,
};
const SETTINGS = new Map([
  [goBackThroughCrashes, waysBackStory],
  [answerThroughCrashes, questionsStory],
]);

const {
  kills,
  minutes,
  seed,
  backend,
  story: only,
} = new Command('crash-sweep')
  .option('--kills <n>', 'how many times to kill the daemon', wholeNumber, 1000)
  .option('--minutes <n>', 'stop early after this long', wholeNumber, Infinity)
  .option('--seed <n>', 'decides the order of the kills', wholeNumber, 1)
  .addOption(new Option('--backend <name>').choices(['redis', 'embedded']).env('CTXD_QUEUE').default('redis'))
  .addOption(new Option('--story <name>', 'only this story').choices(Object.keys(PLOTS)))
  .parse()
  .opts();

const folder = mkdtempSync(join(tmpdir(), 'ctxd-sweep-'));
const started = performance.now();
const points: string[] = [];
let stories = 0;
let rounds = 0;
const wantsMore = (): boolean => points.length < kills && performance.now() - started < minutes * 60_000;
while (wantsMore()) if (await sweepRound(join(folder, `round-${rounds}`))) rounds++;
rmSync(folder, { recursive: true });

const inRecovery = points.filter((point) => point.startsWith('boot')).length;
console.log(
  `${points.length} kills at ${new Set(points).size} distinct points (${inRecovery} during boot and recovery) on ${backend}, ` +
    `seed ${seed}: ${stories} stories, ${rounds} full rounds, no promise broken, ${duration(performance.now() - started)}`,
);

/** False if the kills or the time ran out before the round was through. */
async function sweepRound(log: string): Promise<boolean> {
  for (const [name, plot] of Object.entries(PLOTS)) {
    if (only && name !== only) continue;
    // The stories share their features' ids, and so the names of their points.
    for (let index = 0; wantsMore(); index++) {
      const chance = CHANCES[index] ?? 1;
      if ((await sweepStory(plot, `${log}-${name}`, chance)) === 0 && chance === 1) break;
    }
  }
  return wantsMore();
}

async function sweepStory(plot: typeof buildThroughCrashes, log: string, chance: number): Promise<number> {
  const options = crashStory(VARIANTS[(seed + stories++) % VARIANTS.length]);
  const story = new Story(SETTINGS.get(plot)?.(options.team) ?? options);
  story.env.CTXD_QUEUE = backend === 'embedded' ? backend : '';
  const onKill = (point: string): void => console.log(`${points.push(point)}/${kills} ${point}`);
  try {
    const crashes = { log, chance, seed: `${seed}.${stories}` };
    const before = points.length;
    await plot(story, { next: () => (wantsMore() ? crashes : { log }), onKill });
    assertPromises(story);
    if (backend === 'redis' && story.read('.git/ctxd/daemon.log').includes('Queue: embedded')) {
      throw new Error('There is no valkey-server or redis-server on PATH. Install one, or pass --backend embedded.');
    }
    story.remove();
    return points.length - before;
  } catch (error) {
    console.error(`Story ${stories} failed. Its repository is kept in ${story.root}.`);
    throw error;
  }
}
