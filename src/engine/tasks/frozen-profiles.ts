import { profileFacts, profilesFor, requireProfile } from '../../adapters/agents/profiles';
import { readHomeConfig } from '../../config/home-config';
import type { Profile } from '../../config/profile';
import type { Limits } from '../../domain/task/limits';
import { fallbackChain, type ProfileInfo } from '../../domain/task/state';
import { taskFile } from '../../home/task-files';
import { readOrDiscard, writeJson } from '../../system/files';
import { taskEnv } from './environment';

export const profilesFile = (id: string): string => taskFile(id, 'profiles.json');

export const frozenProfiles = (id: string): Record<string, Profile> => readOrDiscard(profilesFile(id)) ?? {};

export interface FrozenProfiles {
  profiles: Record<string, ProfileInfo>;
  limits: Limits;
}

/** Copies the named profiles and their fallbacks from config.yaml to the task's folder: none if a name is unknown. */
export function freezeProfiles(host: string, id: string, names: string[]): FrozenProfiles {
  const config = readHomeConfig();
  const known = profilesFor(config, taskEnv(id));
  const chosen = names
    .flatMap((name) => fallbackChain(Object.fromEntries(known), name))
    .map((name) => [name, requireProfile(known, name)] as const);
  writeJson(profilesFile(id), { ...frozenProfiles(id), ...Object.fromEntries(chosen) });
  const profiles = Object.fromEntries(chosen.map(([name, profile]) => [name, profileFacts(host, name, profile)]));
  return { profiles, limits: config.limits };
}

/** A profile as the task froze it, or as config.yaml has it now if that copy was damaged. */
export function frozenProfile({ id, host }: { id: string; host: string }, name: string): Profile {
  if (!Object.hasOwn(frozenProfiles(id), name)) freezeProfiles(host, id, [name]);
  return frozenProfiles(id)[name] as Profile;
}
