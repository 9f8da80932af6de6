import type { TaskText } from './task';

const TEXT_FIELDS = ['title', 'body', 'accept'] as const;

export const textOf = ({ title, body, accept }: TaskText): TaskText => ({ title, body, accept });

export const changedFields = (a: TaskText, b: TaskText): string[] =>
  TEXT_FIELDS.filter((field) => JSON.stringify(a[field]) !== JSON.stringify(b[field]));
