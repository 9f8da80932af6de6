// Where a landing line's files are in the home.
import { inHome } from '../system/paths';
import { taskFile } from './task-files';

export const landingCheckout = (line: string): string => inHome('landings', line);

/** A trial's logs stay with a task, since its developer or a person may read them long after the line has ended. */
export const trialsFolder = (task: string, ...parts: string[]): string => taskFile(task, 'landing', ...parts);
