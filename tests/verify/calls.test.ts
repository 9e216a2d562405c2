import { expect, test } from 'vitest';
import { checkoutFiles } from '../../src/team/detect/files.ts';
import { Commands } from '../../src/verify/calls/compare.ts';
import { repo } from '../support/repo.ts';

const scripts = (all: object) => JSON.stringify({ scripts: all });
const FILES = {
  'package.json': scripts({
    test: 'cross-env NODE_ENV=test jest --coverage',
    'test:utc': 'TZ=UTC npm test',
    'test:e2e': 'playwright test',
    'test:esm': 'node --experimental-vm-modules node_modules/jest/bin/jest.js',
    'test:twice': 'jest a && jest --config other.js b',
    'test:piped': 'jest | grep -v warning',
    'test:all': 'run-s build test:e2e',
    prebuilt: 'npm run build',
    built: 'mocha --allow-uncaught',
    build: 'tsc',
    loop: 'npm run loop',
  }),
  'web/package.json': scripts({ test: 'vitest run', dom: 'vitest run --environment jsdom' }),
  Makefile:
    'TAGS = -tags db\n\ntest: vet\n\t@go test -race ./...\nvet:\n\tgo vet ./...\ndb:\n\tgo test $(TAGS) ./...\n',
  'api/Makefile': 'export GOFLAGS = -tags=fake\ntest:\n\tgo test ./...\n',
  'plain.sh': '#!/bin/sh\nset -e\npytest "$@"\n',
  'fake.sh': '#!/bin/sh\nexport BACKEND=fake\npytest\n',
};
const ALIKE = [
  ['npm test', 'npx jest tests/a.test.js --runInBand -t "adds up"'],
  ['npm test', 'npm test -- tests/a.test.js'],
  ['pnpm test', './node_modules/.bin/jest --runTestsByPath tests/a.test.js'],
  ['npm run test:utc', 'TZ=UTC npx jest a'],
  ['npm run test:esm', 'npm run -s test:esm -- a'],
  ['npm run test:all', 'yarn test:e2e a.spec.ts --reporter=line --workers 1'],
  ['npm run built', 'npm run built -- test/a.js'],
  ['npm run built', 'tsc && npx mocha test/a.js --allow-uncaught'],
  ['pnpm -r --if-present run test', 'cd web && pnpm vitest run a --reporter verbose'],
  ['npm test --workspaces --if-present', 'cd web && npm test -- a'],
  ['npx turbo run test', 'cd web && npx vitest run a'],
  ['cd api && jest --config x.js && cd ../web && jest', 'cd web && npx jest a'],
  ['npx vitest run --globals', 'npx vitest run --globals a.test.ts'],
  ['c8 mocha --require tsx --check-leaks -R dot test', 'npx mocha --require=tsx test/a.js -g adds'],
  ['node --import tsx --test "tests/*.ts"', 'node --test --import=tsx tests/a.test.ts'],
  ['uv run --frozen --extra test pytest --cov=app -n auto', '.venv/bin/python -m pytest -xq tests/test_a.py::test_b'],
  ['cd api && . .venv/bin/activate && pytest', 'cd api && python3 -m pytest tests/test_a.py'],
  ['./plain.sh', 'pytest tests/test_a.py'],
  ['go test -race -timeout 5m $(go list ./... | grep -v e2e)', "cd a && go test -v -count=1 -run '^(TestA|TestB)$' ."],
  ['make test', 'go test -race ./a'],
  ['make db', 'go test -tags=db ./a/...'],
];
const UNLIKE = [
  ['npm run test:utc', 'npx jest a'],
  ['npm test', 'TZ=UTC npm test -- a'],
  ['npm test', 'npx jest --env=jsdom a'],
  ['npm run test:esm', 'npx jest a'],
  ['npm run test:twice', 'npx jest b'],
  ['npm run test:piped', 'npm run test:piped -- a'],
  ['npm run loop', 'npx jest a'],
  ['jest --config a.test.js', 'jest --config b.test.js'],
  ['jest -u', 'jest a'],
  ['jest $FLAGS', 'jest a'],
  ['jest', 'jest --coverage a'],
  ['jest', 'jest a && grep -q done log'],
  ['jest', 'jest a | grep adds'],
  ['jest', '! jest a'],
  ['jest', 'timeout 5 jest a'],
  ['docker run app jest', 'jest a'],
  ['vitest run', 'cd web && vitest run a'],
  ['pnpm -r run dom', 'cd web && vitest run a'],
  ['vitest run --project node', 'vitest run --project browser a'],
  ['mocha', 'mocha -t 50 test/a.js'],
  ['mocha --retries 3', 'mocha test/a.js'],
  ['mocha --allow-uncaught', 'npm run built -- test/a.js'],
  ['playwright test --project=chromium', 'playwright test --project=webkit a.spec.ts'],
  ['node --import ./fakes.js --test', 'node --test a.test.js'],
  ['pytest', 'python -W error -m pytest tests/test_a.py'],
  ['./fake.sh', 'pytest tests/test_a.py'],
  ['tox -e py', 'pytest tests/test_a.py'],
  ['go test -short ./...', 'go test ./a'],
  ['go test ./...', 'go test -race ./a'],
  ['go test ./...', 'go test -count=50 ./a'],
  ['make db', 'go test ./a'],
  ['cd api && make test', 'cd api && go test ./a'],
];

test('a suite stands for a verifier only if it does all the same, with the same settings', async () => {
  const commands = new Commands(checkoutFiles(repo(FILES).root));
  const alike = [];
  for (const pair of [...ALIKE, ...UNLIKE]) if (await commands.runsAlike(pair[0], pair[1])) alike.push(pair);
  expect(alike).toEqual(ALIKE);
});
