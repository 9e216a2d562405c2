import { expect, test } from 'vitest';
import { repo } from '../../support/repo.ts';
import { contextOf } from './support.ts';

test('as the budget shrinks, symbols go first, then files give way to folders', async () => {
  const files = { 'README.md': '# Shop\n', 'lib/cart.py': 'class Cart:\n  def total(self): pass\n' };
  for (let n = 0; n < 60; n++) files[`src/many/f${n}.ts`] = `export function someLongFunctionName${n}() {}\n`;
  const scratch = repo(files);
  const mapAt = (tokens: number) => contextOf(scratch, '', { strategy: 'map', tokens });

  const full = await mapAt(4000);
  expect(full.text).toContain('- README.md: Shop\n- lib/cart.py: Cart, total\n');
  expect(full.text).toContain('someLongFunctionName59');

  const names = await mapAt(450);
  expect(names.files).toHaveLength(62);
  expect(names.text).toContain('Cart, total');
  expect(names.text).not.toContain('someLongFunctionName59');

  const folders = await mapAt(150);
  expect(folders.paths[0]).toBe('lib/cart.py');
  expect(folders.text).toContain('- src/many/ (60 files)');
});
