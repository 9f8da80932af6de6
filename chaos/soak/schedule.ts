// When the soak works and when it leaves layby alone, by the server's age.

/** Temporal unloads and refreshes things after five minutes without use, so one idle spell lies around that time. */
export const QUIET = { fromMinute: 5, toMinute: 7 };

const CYCLE = ['work', 'work', 'idle', 'work', 'idle', 'idle', 'idle', 'work', 'work', 'work'];

/** Whether a round of work begins at the start of this minute, from 0. */
export const isWorkMinute = (minute: number): boolean => CYCLE[minute % CYCLE.length] === 'work';

export const samplesPerMinute = (minutes: number): number => (minutes > 20 ? 1 : 2);
