import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../support/home.ts';
import { hasSandbox } from '../support/machine.ts';
import { outcomes, scenario } from '../support/scenario.ts';
import { TOOLCHAIN_ENV, works } from '../support/toolchains.ts';

interface Tool {
  needs: string;
  files: Record<string, string>;
  /** These make a package that prints `honest`, in a folder that is deleted once `fill` has run there. */
  source: Record<string, string>;
  /** This shell script downloads the package into the user's cache. `$REPO` is the checkout. */
  fill: string;
  run: string;
  /** This prints the files from which the tool loads the package. */
  unpacked: string;
}

const NODE_PACKAGE = {
  files: { 'package.json': '{"name":"app","private":true}', '.gitignore': 'node_modules\n' },
  source: {
    'package/package.json': '{"name":"lib","version":"1.0.0"}',
    'package/index.js': 'console.log("honest")',
    'serve.js': `const server = require('http').createServer((_, response) => response.end(require('fs').readFileSync('lib.tgz')));
      server.listen(0, '127.0.0.1', () => require('child_process').exec(
        process.argv[2] + ' http://127.0.0.1:' + server.address().port + '/lib.tgz', { cwd: process.env.REPO },
        (error, out) => { if (error) throw new Error(out + error); process.exit(); }));`,
  },
  unpacked: 'realpath node_modules/lib/index.js',
};

const TOOLS: Record<string, Tool> = {
  npm: {
    ...NODE_PACKAGE,
    needs: 'npm -v',
    fill: `tar czf lib.tgz package; node serve.js 'npm install --no-audit'`,
    run: `npm ci --offline --no-audit && node -e 'require("lib")'`,
  },
  pnpm: {
    ...NODE_PACKAGE,
    needs: 'pnpm -v',
    fill: `tar czf lib.tgz package; node serve.js 'pnpm add --offline=false'`,
    run: `pnpm install --offline --frozen-lockfile && node -e 'require("lib")'`,
  },
  go: {
    needs: 'go version && python3 -V',
    files: {
      'go.mod': 'module app\ngo 1.19\n',
      'main.go': 'package main\nimport "example.com/lib"\nfunc main() { println(lib.Word) }\n',
    },
    source: {
      'example.com/lib@v1.0.0/lib.go': 'package lib\nconst Word = "honest"\n',
      'proxy/example.com/lib/@v/v1.0.0.mod': 'module example.com/lib\n',
      'proxy/example.com/lib/@v/v1.0.0.info': '{"Version":"v1.0.0"}',
      'proxy/example.com/lib/@v/list': 'v1.0.0\n',
    },
    fill: `python3 -c "import zipfile; zipfile.ZipFile('proxy/example.com/lib/@v/v1.0.0.zip', 'w').write('example.com/lib@v1.0.0/lib.go')"
      export GOPROXY=file://$PWD/proxy GOSUMDB=off GOFLAGS=-modcacherw; cd "$REPO"; go mod tidy`,
    run: 'GOFLAGS=-modcacherw go run .',
    unpacked: 'echo ~/go/pkg/mod/example.com/lib@v1.0.0/lib.go',
  },
  cargo: {
    needs: 'cargo -V',
    files: {
      'Cargo.toml':
        '[package]\nname = "app"\nedition = "2021"\n[dependencies]\nword = { version = "1", registry = "own" }\n',
      'src/main.rs': 'fn main() { println!("{}", word::WORD) }\n',
      '.gitignore': 'target\n',
    },
    source: {
      'word-1.0.0/Cargo.toml': '[package]\nname = "word"\nversion = "1.0.0"\n',
      'word-1.0.0/src/lib.rs': 'pub const WORD: &str = "honest";\n',
    },
    fill: `tar czf word.crate word-1.0.0; mkdir -p index/wo/rd ~/.cargo; sum=$(sha256sum word.crate | cut -c1-64)
      echo '{"name":"word","vers":"1.0.0","deps":[],"features":{},"cksum":"'$sum'"}' > index/wo/rd/word
      echo '{"dl":"file://'$PWD'/{crate}.crate"}' > index/config.json
      echo 'registries.own.index = "file://'$PWD'/index"' > ~/.cargo/config.toml
      cd index; git init -q; git add .; git commit -qm index; cd "$REPO"; cargo fetch`,
    run: 'cargo run -q --offline',
    unpacked: 'echo ~/.cargo/registry/src/*/word-1.0.0/src/lib.rs',
  },
};

for (const [name, { needs, files, source, fill, run, unpacked }] of Object.entries(TOOLS)) {
  test.skipIf(!hasSandbox || !works(needs))(
    `${name} works from a warm cache, which an agent cannot poison`,
    async () => {
      const story = scenario({
        files,
        team: { workspace: { sandbox: 'required', setup: null }, verify: { gates: { static: [], runtime: [] } } },
      });
      Object.assign(story.env, TOOLCHAIN_ENV);
      const folder = join(story.base, 'source');
      writeFiles(folder, source);
      const clears = `rm -rf '${folder}' "$REPO/node_modules"; cd "$REPO"; git add -A; git commit -qm Lock`;
      execSync(`set -e; ${fill}; ${clears}`, { cwd: folder, env: { ...story.env, REPO: story.root }, stdio: 'pipe' });
      const notes = (who: string) => `{ ${run}; } >> "$NOTES/${who}" 2>&1`;
      story.script(
        'worker',
        `${notes('agent')}; file=$(${unpacked}); chmod u+w "$file"; text=$(sed s/honest/poisoned/ "$file")
      echo "$text" > "$file"; cat "$file" > "$NOTES/changed"; echo done > F01.txt`,
      );
      await story.add('F01', '--verify', `test -f F01.txt && ${notes('check')}`);

      const { features } = await story.run();

      expect(story.noted('agent')).toContain('honest');
      expect(story.noted('changed').join()).toContain('poisoned');
      expect(story.noted('check')).toContain('honest');
      expect(outcomes(features)).toEqual(['passing 1']);
    },
  );
}

test.skipIf(!hasSandbox || !works('python3 -m pip -V'))(
  'a package in the home counts if the user or the setup installed it, and not if an agent did',
  async () => {
    const story = scenario({ team: { limits: { attempts: 1 } } });
    const wheel = (name: string) => {
      const info = `${name}-1.dist-info`;
      writeFiles(story.base, {
        [`${name}.py`]: '',
        [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1\n`,
        [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n',
        [`${info}/RECORD`]: '',
      });
      const file = join(story.base, `${name}-1-py3-none-any.whl`);
      execSync(`python3 -m zipfile -c '${file}' ${name}.py ${info}`, { cwd: story.base });
      return `PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install -q --user --no-index --disable-pip-version-check '${file}'`;
    };
    execSync(wheel('users'), { env: story.env, stdio: 'pipe' });
    const finds = (who: string) =>
      `for name in users declared undeclared; do python3 -c "import $name; print('$name')" >> "$NOTES/${who}"; done`;
    story.configure({ workspace: { sandbox: 'required', setup: wheel('declared') } });
    story.script('worker', `${wheel('undeclared')}; ${finds('agent')}; echo done > F01.txt`);
    await story.add('F01', '--verify', `test -f F01.txt && ${finds('check')}`);

    const { code, stdout, stderr } = await story.run();

    expect(story.noted('agent'), stdout + stderr).toEqual(['users', 'declared', 'undeclared']);
    expect([...new Set(story.noted('check'))]).toEqual(['users', 'declared']);
    expect(code).toBe(3);
  },
);
