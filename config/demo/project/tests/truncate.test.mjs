import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as text from '../src/text.mjs';

test('truncate counts the ellipsis', () => {
  assert.equal(text.truncate('abcdefgh', 5), 'abcd…');
  assert.equal(text.truncate('abc', 5), 'abc');
});
