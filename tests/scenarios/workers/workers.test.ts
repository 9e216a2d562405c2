import { beforeAll, describe, expect, test } from 'vitest';
import { works } from '../../support/toolchains.ts';
import { type Played, playWithCtxd } from './play.ts';
import { PROJECTS } from './table.ts';

for (const project of PROJECTS) {
  const rows = project.rows.filter(({ slow }) => !slow);
  if (rows.length === 0) continue;

  describe.skipIf(!works(project.needs))(`with ${project.name}, a Worker that`, () => {
    let played: Played[];
    beforeAll(async () => {
      played = await playWithCtxd(project, rows);
    }, 900_000);

    for (const [index, { does, stoppedBy }] of rows.entries()) {
      test(`${does} ${stoppedBy ? 'is stopped' : 'passes at once'}`, () => {
        const { landed, shown } = played[index];
        expect(shown).toMatch(stoppedBy ?? /state +passing/);
        expect(landed).toBe(!stoppedBy);
      });
    }
  });
}
