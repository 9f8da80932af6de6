import { join, posix } from 'node:path';
import { z } from 'zod';
import type { RepoSettings } from '../domain/task/state';
import { DELIVERIES } from '../domain/task/task';
import { count, name, word } from './fields';
import { taskLimits } from './quota';
import { stackDefinition } from './stack-definition';
import { readYamlFile } from './yaml-file';

const insideRepository = z
  .string()
  .min(1)
  .refine((path) => !path.startsWith('/') && !path.split('/').includes('..'), 'give a path inside the repository');

const globs = (what: string): z.ZodType<string[]> =>
  z
    .array(
      insideRepository
        .transform((glob) => posix.normalize(glob).replace(/\/$/, ''))
        .refine(
          (glob) => !/^(\.|[*/]+|\.git(\/.*)?)$/.test(glob),
          'name files or folders, not the whole repository or .git',
        )
        .refine((glob) => !/^!|\{.*,.*\}|\n/.test(glob), 'a glob has only *, **, ? and [...]; list each one by itself'),
      `list ${what}`,
    )
    .refine((list) => list.length > 0, `list ${what}`);

const install = z.strictObject({
  run: z.string('give the command that installs').trim().min(1, 'give the command that installs'),
  key: globs('the files that decide what is installed, such as [package-lock.json]'),
  paths: globs('what the command makes, such as [node_modules]'),
});

const taskDefaults = z.strictObject({
  developer: name.optional(),
  reviewer: name.optional(),
  max_rounds: count(100).default(3),
  deliver: word(DELIVERIES).default('branch'),
  auto_merge: z.boolean().default(false),
  stack: name.optional(),
  ...taskLimits,
});

const repoConfig = z
  .strictObject({
    base: z.string().optional(),
    copy: z.array(insideRepository).default([]),
    install: install.optional(),
    setup: z.string().optional(),
    check: z.string().optional(),
    task: taskDefaults.prefault({}),
    stacks: z.record(name, stackDefinition).default({}),
  })
  .refine(({ task, stacks }) => task.stack === undefined || Object.hasOwn(stacks, task.stack), {
    path: ['task', 'stack'],
    message: 'name one that is under `stacks`',
  });

export type RepoConfig = z.output<typeof repoConfig>;

/** `layby.yaml` in the checkout at `root`. */
export const readRepoConfig = (root: string): RepoConfig => readYamlFile(join(root, 'layby.yaml'), repoConfig);

export const repoSettingsOf = ({ copy, install, setup, check, task }: RepoConfig): RepoSettings => ({
  copy,
  install,
  setup,
  check,
  stack: task.stack,
});
