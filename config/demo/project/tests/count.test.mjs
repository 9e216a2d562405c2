import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as text from '../src/text.mjs';

test('countWords ignores extra spaces', () => {
  assert.equal(text.countWords(' one two  three '), 3);
});
