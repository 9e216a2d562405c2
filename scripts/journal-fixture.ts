// Records tests/fixtures/journal-v<format>.jsonl with the built ctxd. Run it once for each format, before its release.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HEADER } from '../src/journal/format.ts';
import { crashStory, runToCrash } from '../tests/support/crash-story.ts';
import { CHECKOUT } from '../tests/support/scratch.ts';
import { Story } from '../tests/support/story.ts';

const story = new Story(crashStory({ sandbox: 'off', targetBranch: 'main' }));
story.script('idle', 'echo "Which parser do you mean?"');
story.configure({});
await story.add('F01');
await story.ok('add', 'The behaviour of F02', '--id', 'F02');
await story.add('F03', '--agent', 'idle', '--after', 'F02');
await story.ok('note', 'F01', 'Keep it small');
await runToCrash(story, { log: join(story.base, 'kills'), at: /^implement.*after ref update/ });
await story.run();
await story.ok('approve', 'F01');
await story.ok('verify', '--all');
await story.ok('pause');

writeFileSync(join(CHECKOUT, `tests/fixtures/journal-v${HEADER.version}.jsonl`), story.read('.git/ctxd/journal.jsonl'));
story.remove();
