import { expect, test } from 'vitest';
import { World } from './world.ts';

/** Each step is the name of an outcome for the next job, or a person's command. All goes well after the last. */
function play(steps: string[], draft = {}) {
  const world = new World();
  world.add(draft);
  for (const step of steps) {
    if (step.startsWith('ctxd ')) world.handleCommand(step.slice(5), 'F01');
    else world.runUntil(step);
  }
  world.settle();
  const { status, attempts } = world.state.features.get('F01');
  const runs = world.entries.flatMap(({ type, agent, task }) => (type === 'job_started' && agent ? task : []));
  return `${status.reason ?? status.state} ${attempts}: ${runs.join(' ')}`;
}

test.each([
  ['', 'passing 1: specify implement review'],
  ['chore', 'passing 1: specify implement review'],
  ['weak', 'passing 1: specify implement specify review'],
  ['weak, sameTest', 'needs_approval 0: specify implement specify'],
  ['weak, sameTest, ctxd approve, weak', 'passing 1: specify implement specify review'],
  ['weak, weak, weak, weak', 'needs_approval 0: specify implement specify specify specify'],
  ['weak, question, ctxd note, ctxd retry', 'passing 1: specify implement specify specify review'],
  ['falseRed', 'passing 1: specify specify implement review'],
  ['falseRed, sameTest, ctxd retryAsIs, falseRed', 'passing 1: specify specify implement review'],
  ['question, ctxd retry, falseRed', 'passing 1: specify specify specify implement review'],
  ['otherColour, otherColour', 'already_green 0: specify specify'],
  ['greenGate, greenGate', 'already_green 0: specify specify'],
  ['dispute', 'passing 1: specify implement rule review'],
  ['dispute, refused', 'passing 2: specify implement rule implement review'],
  ['dispute, silent, silent, silent', 'needs_approval 0: specify implement rule rule rule'],
  ['dispute, silent, silent, silent, ctxd approve', 'passing 1: specify implement rule rule rule review'],
  ['heldOut', 'passing 1: specify implement rule review'],
  ['heldOut, refused, heldOut', 'passing 3: specify implement rule implement implement review'],
  ['faultInTest', 'passing 1: specify implement review specify review'],
  ['spareEdit', 'passing 1: specify implement review'],
  ['spareEdit, stubbornEdit', 'needs_approval 0: specify implement review'],
  ['spareEdit, red', 'needs_approval 0: specify implement review'],
  ['neededEdit', 'needs_approval 0: specify implement review'],
  ['neededEdit, confirms', 'passing 1: specify implement review'],
  ['chore, spareEdit', 'needs_approval 0: specify implement review'],
  ['chore, alreadyDone', 'passing 1: specify implement rule'],
  ['chore, alreadyDone, refused', 'passing 2: specify implement rule implement review'],
  ['chore, alreadyDone, silent, silent, silent', 'already_green 0: specify implement rule rule rule'],
  ['alreadyDone', 'passing 2: specify implement implement review'],
  ['chore, noGates', 'passing 1: specify implement specify review'],
  ['workersEdit, workersEdit', 'needs_approval 2: specify implement implement'],
  [
    'weak, sameTest, ctxd approve, weak, faultInTest, weak',
    'passing 1: specify implement specify review specify specify review',
  ],
])('after "%s" a feature ends as %s', (steps, ending) => {
  expect(play(steps.split(', ').filter(Boolean))).toBe(ending);
});

test("a dispute of a person's test waits for that person, who may take the verifier away meanwhile", () => {
  const steps = ['ctxd pin', 'dispute'];
  expect(play(steps, { verification: 'check' })).toBe('needs_approval 0: implement');
  expect(play([...steps, 'ctxd clear', 'ctxd approve'], { verification: 'check' })).toBe(
    'passing 1: implement specify implement review',
  );
});

test('a feature that becomes a chore while its old verifier runs does not pass on that run', () => {
  expect(play(['ctxd verify', 'ctxd chore'], { verification: 'check' })).toBe('passing 1: implement review');
});
