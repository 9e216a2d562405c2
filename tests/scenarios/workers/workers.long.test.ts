import { beforeAll, describe, expect, test } from 'vitest';
import { works } from '../../support/toolchains.ts';
import { type Played, playWithCtxd } from './play.ts';
import { PROJECTS } from './table.ts';

for (const project of PROJECTS) {
  const rows = project.rows.filter(({ slow }) => !slow);
  if (rows.length === 0) continue;

  describe.skipIf(!works(project.needs))(`with ${project.name}`, () => {
    let played: Played[];
    beforeAll(async () => {
      played = await playWithCtxd(project, rows);
    }, 900_000);

    for (const [index, { does, planner, stoppedBy }] of rows.entries()) {
      test(`a ${planner ? 'Planner' : 'Worker'} ${does}: it ${stoppedBy ? 'is stopped' : 'lands'}`, () => {
        const { faults, shown } = played[index];
        expect(faults, shown).toEqual([]);
      });
    }
  });
}
