import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as text from '../src/text.mjs';

test('slug joins lower-case words with dashes', () => {
  assert.equal(text.slug('Hello  Wide World'), 'hello-wide-world');
});
