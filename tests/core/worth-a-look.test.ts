import { expect, test } from 'vitest';
import { worthALook } from '../../src/core/view/worth-a-look.ts';
import { World } from './world.ts';

/** Lands a feature whose jobs end in these ways, and otherwise well. */
function land(world: World, draft, ...outcomes: string[]) {
  world.add(draft);
  for (const outcome of outcomes) world.runUntil(outcome);
  world.settle();
}

test('features are ranked by their weightiest reason, and a rating takes one off the list', () => {
  const world = new World();
  const own = { verification: 'check' };
  land(world, { kind: 'chore' }, 'confirms');
  land(world, own, 'confirms');
  land(world, {}, 'dispute', 'accepted', 'confirms');
  land(world, own, 'neededEdit', 'confirms');
  land(world, own, 'minor');
  land(world, own, 'spareEdit', 'minor', 'spareEdit');

  expect(worthALook(world.state)).toEqual([
    { id: 'F04', reasons: ['It changed an old test: tests/old.sh'] },
    { id: 'F03', reasons: ['The Worker disputed its test'] },
    { id: 'F06', reasons: ['An edit was left out: CLAUDE.md', 'Finding 1: [P3] Hm'] },
    { id: 'F05', reasons: ['Finding 1: [P3] Hm'] },
    { id: 'F01', reasons: ['It has no test of its own'] },
  ]);
  world.handleCommand('approve', 'F04');
  world.handleCommand('reject', 'F03');
  world.handleCommand('revert', 'F06');
  expect(worthALook(world.state).map(({ id }) => id)).toEqual(['F05', 'F01']);
});

test("a plan's unanswered questions are told once", () => {
  const world = new World();
  for (const _each of [1, 2]) land(world, { verification: 'check' }, 'confirms');
  for (const { spec } of world.state.features.values()) spec.plan = 'E01';
  const questions = [
    { question: 'Which port?', assumption: '80' },
    { question: 'Which host?', assumption: 'Any', answer: 'Ours' },
  ];
  world.state.plans = [{ id: 'E01', requirement: '', brief: '', questions }];

  expect(worthALook(world.state)).toEqual([
    { id: 'F01', reasons: ['Its plan rests on 1 assumption, listed under E01 in `ctxd status`'] },
  ]);
});
