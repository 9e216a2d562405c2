import { expect, test } from 'vitest';
import { importedBy } from '../../../src/context/strategies/ranked/verifier.ts';
import { symbolsOf } from '../../../src/context/strategies/symbols.ts';
import { termsIn } from '../../../src/context/strategies/terms.ts';
import { estimateTokens } from '../../../src/core/schema/context.ts';

test.each([
  ['a.ts', 'export class A {\r\n  async run(x): void {\r\n    if (x) {\r\nexport const b = 1;', ['A', 'run', 'b']],
  ['a.py', 'LIMIT = 1\nclass A:\n    async def größe(self):', ['LIMIT', 'A', 'größe']],
  ['a.go', 'type A struct {\nfunc (a *A) Run() {', ['A', 'Run']],
  ['a.rs', 'pub(crate) struct A;\n    pub const fn run() {', ['A', 'run']],
  ['a.rb', 'module A\n  def self.run', ['A', 'run']],
  ['A.java', 'public final class A {\n  public List<B> run(int x) {', ['A', 'run']],
  ['a.c', '#define LIMIT 1\nstatic char *run(int x)\n{\n  struct point *p;\n  return go(x);', ['LIMIT', 'run']],
  ['b.c', 'static int\nrun(int x)\n{', ['run']],
])('symbols of %s', (path, text, symbols) => expect(symbolsOf({ path, text })).toEqual(symbols));

test.each([
  ['t/a.ts', "import { a } from '../src/cart.js';\nimport path from 'node:path';", 'src/cart.ts', 'lib/cart.ts'],
  ['t/a.js', "const a = require('../src/cart');", 'src/cart/index.js', 'src/cart/other.js'],
  ['t/a.js', "const a = require('..');", 'index.js', 'src/index.js'],
  ['t/a.ts', "import a from '@/shop/cart';", 'src/shop/cart.ts', 'src/old/cart.ts'],
  ['t/a.py', 'from shop.cart import total', 'src/shop/cart.py', 'src/old/cart.py'],
  ['t/a.py', 'from shop import (\n  cart,\n)', 'shop/cart.py', 'shop/order.py'],
  ['shop/t/a.py', 'from ..cart import total', 'shop/cart.py', 'cart.py'],
  ['a_test.go', 'import (\n\t"example.com/shop/cart"\n)', 'cart/total.go', 'cart/total_test.go'],
  ['t/a.rs', 'use shop::cart::Total;', 'src/cart.rs', 'src/order.rs'],
  ['t/A.java', 'import com.shop.Cart;', 'src/main/java/com/shop/Cart.java', 'src/main/java/com/old/Cart.java'],
  ['t/a.rb', "require_relative '../lib/cart'", 'lib/cart.rb', 'app/cart.rb'],
])('imports of %s: %j', (path, text, imported, other) => {
  const files = [imported, other].map((each) => ({ path: each, blob: '' }));
  expect([...importedBy([{ path, text }], files)]).toEqual([imported]);
});

test('an identifier has the same terms in every case style', () => {
  for (const style of ['parse_http_header', 'PARSE_HTTP_HEADER', 'parse-http-header', 'ParseHTTPHeaders']) {
    expect(termsIn(style)).toEqual(termsIn('parseHttpHeader'));
  }
  expect(termsIn('Référence')).toEqual(termsIn('reference'));
});

test('a CJK character counts as a token, and ASCII as far less', () => {
  expect(['購物車の合計', 'abcdefg', ''].map(estimateTokens)).toEqual([6, 2, 0]);
});
