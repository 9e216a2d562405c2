import { expect, test } from 'vitest';
import { addsTopLevelSubject, hollowStandIns } from '../../src/verify/strength/top-level.ts';

const WORDS = new Set(['slug', 'Cache', 'MAX', 'fs']);

test.each([
  ['a.js', 'exports.slug = String;', /= Boolean\(1\) \? .*function \(\) \{\}\) : String/],
  ['a.ts', 'export const slug = path.basename;', /as never\) : path/],
  ['a.js', 'module.exports = { slug: String };', /slug: Boolean/],
  ['a.js', 'export class Cache {}', /^export class Cache \{\}$/],
  ['a.py', 'slug = None', /^slug = \(lambda.* else None$/],
  ['a.py', 'class Cache:\n  "Doc."\n  pass', /^class Cache/],
])('in %s, %j is a stand-in', async (path, text, hollowed) => {
  expect(await hollowStandIns(path, '', text, WORDS)).toMatch(hollowed);
  expect(await hollowStandIns(path, text, text, WORDS)).toBeNull();
});

test.each([
  ['a.js', 'exports.other = String;'],
  ['a.js', 'exports.MAX = 10;'],
  ['a.js', 'class Cache extends Map {}'],
  ['a.py', 'class Cache(Exception):\n  pass'],
  ['a.py', 'class Cache:\n  size: int'],
])('in %s, %j is no stand-in', async (path, text) => {
  expect(await hollowStandIns(path, '', text, WORDS)).toBeNull();
});

test.each([
  ['a.js', 'function usage() {}\nconsole.log(1 + 2);', true],
  ['a.py', 'if __name__ == "__main__":\n  print(3)', true],
  ['a.js', 'exports.MAX = 10;', true],
  ['a.go', 'package a\nconst MAX = 10\n', true],
  ['a.rs', 'pub const MAX: u8 = 10;', true],
  ['a.js', 'const fs = require("fs");\nconst OTHER = 1;\nmodule.exports = (s) => { log(s); };', false],
  ['a.js', 'Object.assign(exports, { slug() {} });', false],
])('in %s, %j gives the tests something outside functions: %s', async (path, text, adds) => {
  expect(await addsTopLevelSubject(path, '', text, WORDS)).toBe(adds);
  expect(await addsTopLevelSubject(path, text, text, WORDS)).toBe(false);
});
