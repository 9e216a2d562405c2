import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scenario } from '../../support/scenario.ts';

test('a report judges a check, its failure leads the next prompt, and artifacts last as long as the logs', async () => {
  const report = (inner: string) => `<testsuite><testcase classname="Sum" name="adds">${inner}</testcase></testsuite>`;
  const check = `mkdir -p out; seq 5000; ls "$CTXD_ARTIFACTS" | grep . && exit 9
echo picture > "$CTXD_ARTIFACTS/shot.txt"; ln -s "$PWD/check.sh" "$CTXD_ARTIFACTS/link"
if grep -qs right sum.txt; then echo '${report('')}' > out/a.xml
elif grep -qs cut sum.txt; then echo '${report('').slice(0, -5)}' > out/a.xml
else echo '${report('<failure message="1 &lt; 3"/>')}' > out/a.xml; exit 1; fi`;
  const story = scenario({
    files: { 'check.sh': check, 'out/committed.xml': report('<failure message="stale"/>') },
    team: { verify: { report: 'out/*.xml' } },
    agents: { worker: ['wrong', 'cut', 'right'].map((word) => `echo ${word} > sum.txt`) },
  });
  await story.add('F01', '--verify', 'sh check.sh');

  const { features } = await story.run();

  expect(features).toMatchObject([{ state: 'passing', attempts: 3 }]);
  const prompts = story.calls('implement').map(({ prompt }) => prompt);
  expect(prompts[1]).toMatch(/FAILED Sum > adds\n {2}1 < 3\n\nThe rest/);
  expect(prompts[2]).toContain('The report out/a.xml is not whole XML');
  const { receipt } = JSON.parse(await story.ok('show', 'F01', '--json'));
  expect(receipt.exitCodeOnly).toEqual([]);
  expect(receipt.artifacts.map((path: string) => readFileSync(path, 'utf8'))).toEqual(['picture\n']);
  await story.ok('clean');
  expect(existsSync(receipt.artifacts[0])).toBe(false);
});
