import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { World } from '../../support/world';
import { CLAUDE, CODEX } from './clis';
import { claudeEnv, codexEnv, startMock } from './mock-model.mjs';

export const APPROVED = { structured: { verdict: 'approved', summary: 'Fine.', findings: [] } };

/**
 * A world whose `claude` and `codex` profiles are the real CLIs. Each CLI's developer gets the replies in `script`,
 * in turn, and its reviewer those in `reviews` and then an approval. A reply may be a function of the request.
 */
export async function realWorld() {
  const world = new World();
  const script = { claude: [], codex: [] };
  const reviews = { claude: [], codex: [] };
  const asked = { claude: [], codex: [] };
  const mock = await startMock((request) => {
    const cli = request.api === 'anthropic' ? 'claude' : 'codex';
    if (request.text.includes('You are the reviewer')) return reviews[cli].shift() ?? APPROVED;
    asked[cli].push(request);
    const reply = script[cli].shift() ?? { text: 'Done.' };
    return typeof reply === 'function' ? reply(request) : reply;
  });
  const { HOME, PATH } = world.env;
  Object.assign(world.env, claudeEnv(mock.url, HOME), codexEnv(mock.url, HOME), { PATH });

  // As for someone who runs layby from a checkout: an agent must find it all the same.
  rmSync(join(world.dir, 'bin/layby'));

  // Through wrappers that note each start: its role, and the pay-per-use keys that it was given.
  for (const [name, bin] of Object.entries({ claude: CLAUDE, codex: CODEX })) {
    const note = `echo "${name} $LAYBY_ROLE$ANTHROPIC_API_KEY$CODEX_API_KEY" >>"${join(world.dir, '$LAYBY_TASK.starts')}"`;
    world.script(name, `${note}\nexec "${bin}" "$@"`);
  }
  return {
    world,
    script,
    reviews,
    /** The developers' requests to the model. */
    asked,
    requests: mock.requests,
    url: mock.url,
    starts: (id) => world.lines(`${id}.starts`),
    add: (developer, reviewer, options?) =>
      world.add('Add a greeting', ['--developer', developer, '--reviewer', reviewer], options),
    async close() {
      await mock.close();
      await world.close();
    },
  };
}
