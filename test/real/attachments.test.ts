import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { realWorld } from './support/real-world';

let real;
beforeAll(async () => {
  real = await realWorld();
});
afterAll(() => real.close());

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const VIEW = {
  claude: (path) => ({ tool: 'Read', input: { file_path: path } }),
  codex: (path) => ({ tool: 'exec', input: `image((await tools.view_image(${JSON.stringify({ path })})).image_url);` }),
};

test.each(['claude', 'codex'])(
  'each role of %s reads the attachments, and commits on a named branch work',
  async (cli) => {
    const { world, script, reviews, requests } = real;
    const cwd = world.makeRepo(cli);
    const [log, shot] = [world.write('crash report.log', 'marmalade'), join(world.dir, 'shot.png')];
    writeFileSync(shot, Buffer.from(PNG, 'base64'));
    const flags = [
      '--attach',
      log,
      '--attach',
      shot,
      '--plan',
      '--branch',
      'named',
      '--developer',
      cli,
      '--reviewer',
      cli,
    ];
    // The copies' paths are not known before the task is added, so the first reply waits for them.
    const added = world.add('Look', flags, { cwd }).then((id) => world.task(id));
    const looks = async () => {
      const [text, image] = (await added).attachments.map(({ path }) => path);
      return [{ shell: `cat '${text}'` }, VIEW[cli](image)];
    };
    script[cli].push(...[0, 1].map((index) => async () => (await looks())[index]));
    const { id, attachments } = await added;
    const lastRequestShowsBoth = (request) => {
      expect(JSON.stringify(request.body)).toContain('marmalade');
      expect(JSON.stringify(request.body)).toContain('iVBORw0KGgo');
    };
    await world.reaches(id, 'needs_human');
    lastRequestShowsBoth(real.asked[cli].at(-1));

    const git = 'git -c user.name=A -c user.email=a@example.invalid';
    script[cli].push(...(await looks()), {
      shell: `echo changed >'${attachments[0].path}'; touch made; git add made; ${git} commit -qm Draft; ${git} commit -q --amend -m 'By the agent'`,
    });
    reviews[cli].push(...(await looks()));
    await world.query('task resolve', { id, choice: 'approve' });
    await world.reaches(id, 'done');
    lastRequestShowsBoth(real.asked[cli].at(-1));
    lastRequestShowsBoth(requests.findLast(({ text }) => text.includes('You are the reviewer')));
    expect(world.read(attachments[0].path)).toBe('marmalade');
    expect(world.git(cwd, 'log', '--format=%s', '--name-only', 'main..named')).toBe('By the agent\n\nmade');
  },
);
