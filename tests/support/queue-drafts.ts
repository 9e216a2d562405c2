import type { Draft } from '../../src/core/schema/feature.ts';
import { submit } from '../../src/daemon/rpc/submit.ts';
import { projectOf } from './project.ts';
import type { Story } from './story.ts';

/** Does what one `ctxd add` for each draft would, without starting a process for each. */
export function queueDrafts(story: Story, drafts: (Partial<Draft> & { id: string })[]) {
  return submit(projectOf(story), {
    op: 'add',
    drafts: drafts.map((draft) => ({ behavior: `The behaviour of ${draft.id}`, ...draft })),
  });
}
