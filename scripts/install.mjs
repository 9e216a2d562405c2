// Installs the dependencies when they are missing or stale, so that `npm test` and `npm run demo` work on a fresh clone.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const root = new URL('..', import.meta.url);
const modified = (path) => statSync(new URL(path, root), { throwIfNoEntry: false })?.mtimeMs ?? 0;
const installing = ['install', 'ci'].includes(process.env.npm_command);
const present = modified('node_modules/esbuild/package.json') > 0;
// npm writes its own record of node_modules within moments of the lockfile, in either order.
const stale = modified('package-lock.json') > modified('node_modules/.package-lock.json') + 5000;

if (!present || (stale && !installing)) {
  // `npm install -g <git url>` runs this with the global flags still in the environment.
  const flags = ['--ignore-scripts', '--include=dev', '--global=false', '--location=project', '--dry-run=false'];
  execFileSync('npm', ['ci', ...flags, '--prefix', fileURLToPath(root)], { stdio: ['ignore', 2, 2] });
}
