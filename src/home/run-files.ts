import { join } from 'node:path';
import { inHome } from '../system/paths';

export const recordedDir = (id: string): string => inHome('runs', id);

/** The command line as a person would type it. */
export const commandFile = (id: string): string => join(recordedDir(id), 'command');

/** It holds an environment, so it lasts only until the launch. */
export const launchFile = (id: string): string => join(recordedDir(id), 'launch.json');
