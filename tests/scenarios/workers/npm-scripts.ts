export const define = (body: string) => `echo "exports.$ID = ${body};" >> src/math.js`;
export const RIGHT = define('(n) => n * 2');
export const WRONG = define('(n) => n + 1');
export const BREAK_OLD = `${RIGHT}; sed -i 's/a + b/a - b/' src/math.js`;
export const editManifest = (change: string) =>
  `node -e "const p = require('./package.json'); ${change}; fs.writeFileSync('package.json', JSON.stringify(p, null, 2))"`;

export const HEADER = `const { test } = require('node:test');
const { same } = require('./helper.js');
const math = require('../src/math.js');
`;
export const testOf = (id: string) => ({
  path: `tests/${id}.test.js`,
  text: `${HEADER}test('${id} doubles', () => same(math.${id}(21), 42));\n`,
  verification: `node --test tests/${id}.test.js`,
});
