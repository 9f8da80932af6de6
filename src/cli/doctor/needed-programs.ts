// Programs that layby, or git and layby.yaml in this repository, call by name.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { tryGit } from '../../adapters/git/git';
import type { RepoConfig } from '../../config/repo-config';
import type { Env } from '../../domain/process';
import { exec } from '../../system/processes/exec';
import { type Diagnosis, type DoctorCheck, fail, ok, warn } from './diagnosis';
import { probe } from './probe';
import { settingsOf } from './programs';
import { type CalledProgram, programsIn } from './shell-programs';

interface Need extends Partial<CalledProgram> {
  name: string;
  /** Who needs it. */
  by: string;
  /** It is looked up in the system's own folders, whatever `PATH` says. */
  standard?: boolean;
}

const LAYBY_NEEDS: Need[] = [
  ...['cp', 'rm', 'chmod', 'du', 'find', 'grep', 'sleep'].map((name) => ({ name, by: 'layby' })),
  { name: 'sync', by: 'layby', standard: true },
];

const FILTERS: Record<string, string> = { lfs: 'git-lfs', 'git-crypt': 'git-crypt' };
const SIGNERS: Record<string, string> = { openpgp: 'gpg', ssh: 'ssh-keygen', x509: 'gpgsm' };

async function gitNeeds(repo: string, env: Env): Promise<Need[]> {
  const read = async (...args: string[]): Promise<string> => (await tryGit(repo, env, ...args)).stdout.trim();
  const needs: Need[] = [];
  for (const [filter, name] of Object.entries(FILTERS))
    if (await read('ls-files', `:(attr:filter=${filter})`)) needs.push({ name, by: '.gitattributes' });
  if ((await read('config', '--type=bool', 'commit.gpgSign')) !== 'true') return needs;
  const format = (await read('config', 'gpg.format')) || 'openpgp';
  const setting = format === 'openpgp' ? '^gpg\\.(openpgp\\.)?program$' : `^gpg\\.${format}\\.program$`;
  const configured = /\S+ (.*)$/.exec(await read('config', '--type=path', '--get-regexp', setting))?.[1];
  const name = configured ?? SIGNERS[format];
  return name ? [...needs, { name, by: "git's commit.gpgSign" }] : needs;
}

function settingsNeeds(repo: string, { install, setup, check, stacks }: RepoConfig): Need[] {
  const scripts = (...all: (string | undefined)[]): CalledProgram[] => programsIn(all.flatMap((each) => each ?? []));
  const ofStacks = Object.values(stacks).flatMap(({ provider, dir = '.', up, ready, down }) => {
    const hasOwnCli = ['.', dir].some((folder) => existsSync(join(repo, folder, 'node_modules/.bin/supabase')));
    // The project's own dependencies may bring the CLI.
    const cli = provider === 'supabase' && !hasOwnCli ? [{ name: 'supabase', uncertain: true }] : [];
    return [...cli, ...scripts(up, ready, down)];
  });
  return [...scripts(install?.run, setup, check), ...ofStacks].map((program) => ({ ...program, by: 'layby.yaml' }));
}

/** The shell is asked, since it also knows its own commands and keywords. */
async function isMissing({ name, standard }: Need, env: Env): Promise<boolean> {
  return (await exec('/bin/sh', ['-c', `command ${standard ? '-p ' : ''}-v "$0"`, name], { env })).code !== 0;
}

/** Debian and Ubuntu leave this part of Python to a package of its own. */
async function venvProblems(env: Env, setup = ''): Promise<Diagnosis[]> {
  const python = /\b(python[\d.]*) -m venv(?!.*--without-pip)/.exec(setup)?.[1];
  if (!python || (await probe(env, python, '-c', 'import ensurepip')).code !== 1) return [];
  return [fail('programs', `${python} has no ensurepip, and layby.yaml makes a virtualenv`, 'install python3-venv')];
}

export const neededPrograms: DoctorCheck = async (installation) => {
  const { env, repo } = installation;
  if (!existsSync('/bin/sh'))
    return fail('programs', '/bin/sh is not installed, and layby needs it', 'install a shell');
  const settings = settingsOf(installation);
  const all = [
    ...LAYBY_NEEDS,
    ...(repo ? await gitNeeds(repo, env) : []),
    ...(repo && settings ? settingsNeeds(repo, settings) : []),
  ];
  const needs = all.filter((need, index) => all.findIndex(({ name }) => name === need.name) === index);
  const missing = await Promise.all(needs.map((need) => isMissing(need, env)));
  const problems = needs
    .filter((_, index) => missing[index])
    .map(({ name, by, uncertain }) =>
      (uncertain ? warn : fail)(
        'programs',
        `${name} is not installed, and ${by} ${uncertain ? 'may need' : 'needs'} it`,
        `install ${name}, or put it on PATH`,
      ),
    );
  problems.push(...(await venvProblems(env, settings?.setup)));
  return problems.length > 0 ? problems : ok('programs', 'none is missing');
};
