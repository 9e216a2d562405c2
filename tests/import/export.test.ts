import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WRITERS } from '../../src/cli/commands/export.ts';
import { KINDS } from '../../src/core/kinds.ts';
import { read } from './support.ts';

const AWKWARD = [
  '\n',
  '\r',
  '\t',
  ' ',
  '`',
  '"',
  "'",
  '\\',
  '- [x] ',
  '<!--',
  '# ',
  ': ',
  '**',
  '\u2028',
  '\u0085',
  '\ufeff',
  '\0',
  '\ud800',
];
const WORDS = ['null', 'true', '1', 'Open it', '---', '```', '한😀', '<!-- ctxd features -->', '  - pin: `x`'];
const text = fc.string({
  minLength: 1,
  unit: fc.oneof(fc.constantFrom(...AWKWARD, ...WORDS), fc.string({ unit: 'binary', minLength: 1, maxLength: 1 })),
});
const words = text.filter((each) => each.trim() !== '');
const id = fc.oneof(fc.stringMatching(/^[A-Za-z0-9][\w.-]{0,8}$/), fc.constantFrom('1.10', '007', 'null', '1e3'));
const paths = fc.array(
  text.map((name) => `tests/a${name.replaceAll(/[/\0]/g, '')}`),
  { maxLength: 2 },
);
const feature = fc.record({
  id,
  behavior: words.map((each) => each.trim()),
  verification: fc.option(words),
  state: fc.constantFrom('not_started', 'active', 'blocked'),
  kind: fc.constantFrom(...KINDS),
  dependsOn: fc.array(id, { maxLength: 2 }),
  priority: fc.oneof(fc.integer(), fc.constantFrom(0, 1.5, 1e21, 1e-7)),
  expect: fc.option(text),
  allow: fc.array(text, { maxLength: 2 }),
  scope: fc.array(text, { maxLength: 2 }),
  agent: fc.option(text),
  notes: fc.array(fc.oneof(text, fc.constant('')), { maxLength: 3 }),
  source: fc.option(text),
  pin: paths,
  hidden: paths,
  claimedDone: fc.boolean(),
});

test.each(Object.keys(WRITERS))('%s is read back without loss', async (format) => {
  const property = fc.asyncProperty(fc.array(feature, { maxLength: 3 }), async (features) => {
    // As a file holds it, and as it is read from there.
    const saved = Buffer.from(WRITERS[format](features)).toString().replace(/\r\n?/g, '\n');
    const { drafts } = await read(saved);
    const nulls = { verification: null, expect: null, agent: null, source: null };
    expect(drafts.map((draft) => ({ ...nulls, ...JSON.parse(JSON.stringify(draft)) }))).toEqual(
      features.map(({ state: _state, ...rest }) => rest),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test('the Markdown can be edited as a checklist', async () => {
  const written = WRITERS.markdown([
    { id: 'F01', behavior: 'It greets', verification: 'make', state: 'passing', claimedDone: true },
  ]);
  const { drafts } = await read(`${written.replace('[x]', '[ ]')}- [x] "Quoted" words\n  - dependsOn: F01\n`);
  expect(drafts).toMatchObject([
    { id: 'F01', verification: 'make', claimedDone: false },
    { behavior: '"Quoted" words', dependsOn: ['F01'], claimedDone: true },
  ]);
});
