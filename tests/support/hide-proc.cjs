// With `node --require`, this makes /proc missing for that one process, as it is on macOS. Its children still have it.
const fs = require('node:fs');

for (const name of ['existsSync', 'readdirSync', 'readFileSync', 'readlinkSync', 'statSync']) {
  const original = fs[name];
  fs[name] = (path, ...rest) => original(/^\/proc(\/|$)/.test(String(path)) ? '/no-proc' : path, ...rest);
}
require('node:module').syncBuiltinESMExports();
