// `npm run bench [-- PART...]`: ctxd's speed as ratios taken in one run. Exits 1 if a bar is missed. Needs Linux.
import { table } from '../../src/cli/terminal/table.ts';
import { findProgram } from '../../src/process/run.ts';
import { benchDaemon, benchStatus } from './daemon.ts';
import { benchDrift } from './drift.ts';
import { benchImport } from './import.ts';
import { benchInstalled } from './installed.ts';
import { benchGrowth, benchHome, benchLargeRepository, benchLoop } from './loop.ts';
import type { Row } from './measure.ts';
import { benchChecks, benchCommands, benchJournal, benchNight } from './night.ts';
import { rankingSpeed } from './ranking/speed.ts';
import { benchWorkers } from './workers.ts';

const PARTS: Record<string, () => Promise<Row[]>> = {
  loop: benchLoop,
  large: benchLargeRepository,
  installed: benchInstalled,
  growth: benchGrowth,
  home: benchHome,
  checks: benchChecks,
  journal: benchJournal,
  night: benchNight,
  commands: benchCommands,
  status: benchStatus,
  daemon: benchDaemon,
  drift: benchDrift,
  import: benchImport,
  ranking: rankingSpeed,
  workers: benchWorkers,
};

const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
const unknown = wanted.find((name) => !(name in PARTS));
if (unknown) throw new Error(`There is no part "${unknown}". Choose from ${Object.keys(PARTS).join(', ')}.`);
if (!findProgram('valkey-server') && !findProgram('redis-server')) throw new Error('Install Valkey or Redis first.');

for (const name of wanted) {
  const rows = await PARTS[name]();
  const cells = rows.map(({ name, ratio, bar, unit = 'x', detail = '' }) => {
    const verdict = bar === undefined ? '' : `${ratio <= bar ? 'within' : 'MISSES'} ${bar}${unit}`;
    return [name, `${ratio.toFixed(ratio < 2 ? 2 : 1)}${unit}`, verdict, detail];
  });
  console.log(table(cells));
  if (rows.some(({ ratio, bar = Infinity }) => ratio > bar)) process.exitCode = 1;
}
