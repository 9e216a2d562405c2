import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startCapture } from '../../../src/verify/reports/capture.ts';
import { whyNotGreen } from '../../../src/verify/reports/green.ts';
import { repo } from '../../support/repo.ts';

const FOLDERS = { root: '', app: 'app/', renamed: 'modules/core/', built: 'app/build/tmp/made-by-a-test/' };

test('a report that Gradle left alone counts only if its task is up to date', async () => {
  const scratch = repo();
  const reports = Object.entries(FOLDERS).map(([name, folder]) => [
    `${folder}build/test-results/test/TEST-A.xml`,
    `<testsuite><testcase name="${name}"/></testsuite>`,
  ]);
  scratch.write(Object.fromEntries(reports));
  await expect.poll(() => Date.now()).toBeGreaterThan(statSync(join(scratch.root, reports[3][0])).ctimeMs);
  const read = async (command: string, ...tasks: string[]) => {
    const capture = await startCapture(scratch.root, command, {}, null);
    return capture.readTests(tasks.map((task) => `> Task ${task}\n`).join(''));
  };
  const names = async (command: string, ...tasks: string[]) =>
    (await read(command, ...tasks))?.runs.map(({ tests, doubtful }) => `${tests[0]?.name}${doubtful ? '?' : ''}`);

  expect(await names('make test', ':test UP-TO-DATE', ':app:test SKIPPED')).toEqual(['root']);
  expect(await names('./gradlew :app:test', ':app:test UP-TO-DATE')).toEqual(['app']);
  expect(await names('gradle check', ':test', ':app:test FAILED', ':shop-core:test UP-TO-DATE')).toEqual(['renamed']);
  expect(await names('gradle jar', ':app:jar UP-TO-DATE')).toBeUndefined();
  expect(await names('gradle -q check')).toEqual(['app?', 'root?', 'renamed?']);
  expect(await names('gradle -q build -x test')).toBeUndefined();
  expect(await names('gradle build', ':test NO-SOURCE')).toBeUndefined();
  expect(await names('gradle test', ':test NO-SOURCE', ':elsewhere:test')).toBeUndefined();
  expect(whyNotGreen(await read('gradle test', ':test SKIPPED'), null, 'gradle test')).toBe('No test ran.');
});
