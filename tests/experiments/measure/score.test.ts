import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { readMeasureFile } from '../../../src/experiments/measure/file.ts';
import { score } from '../../../src/experiments/measure/score.ts';
import { countCharacters, isQuestion } from '../../../src/experiments/measure/text.ts';
import { splitWrapper } from '../../../src/experiments/measure/wrapper.ts';

const root = mkdtempSync(join(tmpdir(), 'ctxd-test-'));
afterAll(() => rmSync(root, { recursive: true }));

function scoring(settings = {}) {
  writeFileSync(join(root, 'm.json'), JSON.stringify({ prompt: 'Write.', ...settings }));
  return readMeasureFile(join(root, 'm.json'));
}
const metricsOf = async (text: string, settings = {}) => (await score(text, scoring(settings), { root })).metrics;

test('counting through a window gives what the segmenter gives for the whole text', () => {
  const pieces = ['a', '한', '한'.normalize('NFD'), '🇰', '👩', '\u200d', '🏽', '\u0301', '\r\n', '\ud83d', 'क्'];
  const run = fc.tuple(fc.constantFrom(...pieces), fc.constantFrom(1, 1, 1, 2, 127, 300));
  const property = fc.property(fc.array(run, { maxLength: 12 }), (runs) => {
    const text = runs.map(([piece, times]) => piece.repeat(times)).join('');
    expect(countCharacters(text)).toBe([...new Intl.Segmenter().segment(text)].length);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
  expect(countCharacters('👨‍👩‍👧'.repeat(500))).toBe(500);
});

test('an article in a wrapper', async () => {
  const body =
    '■ 실손 보험이 필요한가요\n실손보험 안내 👨‍👩‍👧\n\n▶ 가입 방법\n```sh\n# no heading\n```\n## FAQ\n### 언제 받나요?';
  const [top, bottom] = ['# 완성본', '---\n\n## 체크리스트\n### 확인?\n■ 실손 보험\n\n## 메타 데이터\nQ. 실손 보험'];
  const output = `${top}\n\n${body}\n\n${bottom}\n`.normalize('NFD').replaceAll('\n', '\r\n');
  const bodyChars = body.length - '👨‍👩‍👧'.length + 1;
  const wrapper = { headings: ['완성본'], sections: ['체크리스트', '메타 데이터'] };
  expect(await metricsOf(output, { targetChars: 50, keywords: ['실손 보험'], wrapper })).toEqual({
    bodyChars,
    lengthRatio: bodyChars / 50,
    headings: 4,
    questionHeadingRatio: 0.5,
    faqBlocks: 1,
    keywordExact: 1,
    keywordLoose: 2,
    wrapped: 1,
    wrapperChars: top.length + bottom.length,
  });
});

test('a keyword that was pasted with a no-break space is still found', async () => {
  expect(await metricsOf('a b', { keywords: ['a\u00a0b'] })).toMatchObject({ keywordExact: 1 });
});

test('what has no value is null, not zero', async () => {
  const nothing = { lengthRatio: null, questionHeadingRatio: null, keywordExact: null, headings: 0, wrapped: 0 };
  expect(await metricsOf('#hashtag and a checklist')).toMatchObject(nothing);
});

test.each([
  ['---\ntitle: A\n---\nText', 'Text'],
  ['```markdown\n# Final draft\nText\n```', 'Text'],
  ['# Final draft\n```md\nText\n```sh\nls\n```\n```', 'Text\n```sh\nls\n```'],
  ['One\n\n## Checklist\n- a\n\n## Two\nText', 'One\n\n## Two\nText'],
  ['## Metadata\ntitle: A\n\n---\nText', 'Text'],
  ['## 메타 데이터\n제목\n■ 본문\n글', '■ 본문\n글'],
  ['Text\n\n**✅ Checklist:**\n- a', 'Text'],
  ['[완성본]\n글\n■ 체크리스트\n▶ 하나\n■ 둘', '글\n■ 둘'],
  ['## A checklist for buyers\nText\n\n---\n\nMore', null],
  ['```\na\n```\nText\n```\nb\n```', null],
  ['Text\n```\n# Checklist\n```\nMore', null],
])('the body of %j', (output, body) => {
  const parts = splitWrapper(output, scoring().wrapper);
  expect(parts.body).toBe(body ?? output);
  expect(parts.wrapper.length > 0).toBe(body !== null);
});

test("a wrapper's pattern does not drop a sentence that holds the word", () => {
  const { wrapper } = scoring({ wrapper: { sections: ['checklist'], lines: ['^Here is'] } });
  const body = 'Use this checklist:\n- a\n**A checklist helps** a lot.';
  expect(splitWrapper(`Here is the text.\n${body}`, wrapper).body).toBe(body);
});

test('questions, with or without their mark', () => {
  const questions =
    '왜 필요할까|어떻게 청구하나요|보장이 됩니까|무엇인가|얼마인가요 🤔|왜？|정말? 세 가지 이유|Q1. 한도|2. What is a deductible|Do I need it|How much does it cost|"Why?"';
  const others =
    '보험 전문가|상품 평가|필요하니까|여기서 만나요|보험료가 늘어나요|설립 인가|How to apply|Why it matters|Do not wait|What you need|See a.com?b=1';
  expect(questions.split('|').filter((title) => !isQuestion(title))).toEqual([]);
  expect(others.split('|').filter(isQuestion)).toEqual([]);
});

test.each([
  ['## 자주 묻는 질문\nQ. 하나\nA. 답\n## Q2. 둘\n### 메모\nQ. 셋', 1],
  ['**Q1: Why?**\nA: So.\n\nQ2: How?\n## Next\nQ: When?', 2],
  ['■ Q&A\n글\n■ 본문\n■ FAQ', 2],
  ['See the FAQ for more.\nQuality: high', 0],
])('FAQ blocks in %j', async (text, faqBlocks) => {
  expect(await metricsOf(text)).toMatchObject({ faqBlocks });
});

test("a user's measures, and one that fails", async () => {
  const measures = {
    images: { regex: '^\\[image\\:' },
    everywhere: { regex: '^\\[image:', in: 'all' },
    words: { command: 'wc -w' },
    none: { command: 'grep -c zebra' },
    broken: { command: 'echo many' },
  };
  const { metrics, problems } = await score('[image: a]\nb\n# Metadata\n[image: c]', scoring({ measures }), { root });
  expect(metrics).toMatchObject({ images: 1, everywhere: 2, words: 3, none: 0, broken: null });
  expect(problems).toEqual(['measures.broken: It must print one number, but printed "many".']);
});
