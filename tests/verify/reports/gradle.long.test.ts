import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram } from '../../../src/process/run.ts';
import { outcomes, scenario } from '../../support/scenario.ts';

/** Debian's package junit4 has these, so that the build needs no network. */
const JARS = ['/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar'];
const BUILD = `plugins { id 'java' }\ndependencies { testImplementation files(${JARS.map((jar) => `'${jar}'`)}) }\n`;
const sum = (body: string) => `public class Sum { static int add(int a, int b) { ${body} } }`;
const junit = (name: string, body: string) =>
  `public class ${name} { @org.junit.Test public void works() { ${body} } }`;

test.skipIf(!findProgram('gradle') || !JARS.every((jar) => existsSync(jar)))(
  "Gradle's reports are read unasked, whether a task ran, was up to date or came from the cache",
  { timeout: 600_000 },
  async () => {
    const writes = (body: string) => `echo '${sum(body)}' > app/src/main/java/Sum.java`;
    const story = scenario({
      files: {
        '.gitignore': 'build/\n.gradle/\n',
        'settings.gradle': "include 'app', 'lib'\n",
        'gradle.properties': 'org.gradle.caching=true\n',
        'app/build.gradle': BUILD,
        'app/src/main/java/Sum.java': sum('return 0;'),
        'lib/build.gradle': BUILD,
        'lib/src/test/java/OldTest.java': junit('OldTest', ''),
      },
      detects: true,
      agents: {
        worker: [
          writes('return a - b;'),
          // Gradle takes this exit for a skipped test.
          writes('System.exit(0); return 0;'),
          writes('return a + b;'),
        ],
      },
    });
    // Java takes the home from the user database, whatever HOME says.
    story.env.GRADLE_USER_HOME = join(story.home, '.gradle');
    story.write({
      'app/src/test/java/SumTest.java': junit('SumTest', 'org.junit.Assert.assertEquals(3, Sum.add(1, 2));'),
    });
    await story.add('F01', '--verify', 'gradle :app:test', '--pin', 'app/src/test/java/SumTest.java');

    const { features, stdout } = await story.run();

    expect(outcomes(features), stdout).toEqual(['passing 3']);
    expect(story.calls('implement')[1].prompt).toMatch(/FAILED SumTest > works\n.*expected:<3> but was:<-1>/);
    const { checks, exitCodeOnly } = (await story.show('F01')).receipt;
    expect(exitCodeOnly).toEqual([]);
    expect(checks).toMatchObject([
      { command: 'gradle :app:test', tests: { runners: ['Gradle'], passed: 1 } },
      { command: 'gradle check', tests: { passed: 2 } },
    ]);
    expect(checks[1].output).toMatch(/:app:test UP-TO-DATE.*:lib:test FROM-CACHE/s);
  },
);
