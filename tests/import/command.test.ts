import { expect, test } from 'vitest';
import { looksLikeCommand } from '../../src/import/command.ts';

const lines = (text: string) => text.trim().split('\n');

const PROSE = lines(`
set the title to Hello and look
set title
test that it works
test login
test login/logout
test "login"
test title != empty
test -- manual
echo hello and see it printed
echo "it works"
export the report as CSV
export report
export data --format csv
read the output
wait for the page
wait 5 seconds
type a name; press enter
type test
printf output looks right
true if the page loads
exit the app
exit 0
: manual
# checked by hand
title=Hello
cd into the folder
time the request
env vars load
eval results
command palette opens
sleep 5
touch the screen
sort by date
find a book
file upload works
open index.html
look at README.md
yes
done
n/a
none
python
bash
make sure it builds
go to /login
go home
just look
git status clean
npm test passes
npm test (all green)
npm test, then lint
npm test 通过
npm test; inspect output
pytest coverage > 80%
curl localhost/health -> 200
curl /health returns 200
/api/users
src/app.ts exports main
[ ] check it
Settings > Profile
run npm test -- --watch
if login works then done
for each user check mail
user's name shows
unit tests
hash passwords
alias names resolve
`);

const COMMANDS = lines(`
true
false
exit 1
make
make clean all
pytest
pytest -k "not slow and login" tests/
python3.12 -m unittest
npm test # and it should pass
npm run test:unit -- --grep 'it works'
CI=1 NODE_ENV=test npx vitest run
go test ./...
cargo test login
ruff check .
mvn clean verify
docker compose run web bundle exec rspec
test -f a
test ! -e a.txt
test -f a -a -f b
test "$(cat a)" = "it is"
[ $(wc -l < a) -eq 3 ]
[[ -f a && -f b ]]
! grep -rq TODO src
grep -q passed out.log
echo the cat | ./count | grep -qx 2
set -e; npm ci; npm test
export CI=1 && cd web && yarn test
(cd web && npm test) 2>&1 | tail -5
source .venv/bin/activate && pytest
timeout 60 sh tests/a.sh >/dev/null
for f in tests/*.sh; do sh "$f" || exit 1; done
if grep -q x a; then exit 1; fi
curl -fsS http://localhost:3000/health | jq -e '.ok == true'
node -e "process.exit(require('./a').b() ? 0 : 1)"
git diff --exit-code
diff expected.txt <(./run)
ls dist/app.js
command -v jq
bin/rails test
tests/login.sh
./gradlew test
$PYTHON tests/a.py
mytool --check
mytool list | grep -q x
check-links docs/
`);

test('a sentence is no command, though a shell would take it', () => {
  expect(PROSE.filter(looksLikeCommand)).toEqual([]);
});

test('commands as people write them are commands', () => {
  const scripts = ['set -eu\nnpm ci\nnpm test \\\n  -- a\n', "python3 - <<'END'\nassert it is not None\nEND"];
  expect([...COMMANDS, ...scripts].filter((command) => !looksLikeCommand(command))).toEqual([]);
});
