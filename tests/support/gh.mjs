// A stand-in for gh, which keeps its calls and its pull requests in the JSON file $GH_STATE.
// It takes only the flags and fields that `gh pr <command> --help` lists for gh 2.102, and fails as gh does.
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const text = { type: 'string' };
const FLAGS = {
  list: { head: text, base: text, state: text, json: text },
  create: { head: text, base: text, title: text, 'body-file': text, draft: { type: 'boolean' } },
  edit: { title: text, 'body-file': text },
};

const state = JSON.parse(readFileSync(process.env.GH_STATE, 'utf8'));
const [noun, verb, ...args] = process.argv.slice(2);
if (state.loggedOut) fail('To get started with GitHub CLI, log in.', 4);
if (noun !== 'pr' || !FLAGS[verb]) fail(`unknown command "${noun} ${verb}"`);
const { values, positionals } = parseArgs({ args, options: FLAGS[verb], allowPositionals: verb === 'edit' });
const body = values['body-file'] === '-' ? readFileSync(0, 'utf8') : '';
if ([...body].length > 65_536) fail('GraphQL: Body is too long (maximum is 65536 characters)');
state.calls.push([verb, ...args]);

if (verb === 'list') {
  const found = state.pulls.filter(({ head, base }) => head.split(':').at(-1) === values.head && base === values.base);
  const fields = values.json.split(',');
  console.log(JSON.stringify(found.map((pull) => Object.fromEntries(fields.map((name) => [name, pull[name]])))));
} else if (verb === 'create') {
  const url = `https://github.com/acme/app/pull/${state.pulls.length + 1}`;
  const fork = values.head.includes(':') ? values.head.split(':')[0] : null;
  const origin = { isCrossRepository: fork !== null, headRepositoryOwner: { login: fork ?? 'acme' } };
  state.pulls.push({ ...values, ...origin, body, url });
  console.log(url);
} else {
  const pull = state.pulls.find(({ url }) => url === positionals[0]) ?? fail('no pull requests found');
  Object.assign(pull, { title: values.title, body });
  console.log(pull.url);
}
writeFileSync(process.env.GH_STATE, JSON.stringify(state));

function fail(message, code = 1) {
  console.error(message);
  process.exit(code);
}
