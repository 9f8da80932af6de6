// A window that covers one model closes a gate of that model's own, and leaves the rest of the account open.

/** The window of a model's limit whose length is not known. */
export const ONE_MODEL = 'model';

export const coversOneModel = (window: string | null): boolean =>
  window === ONE_MODEL || /^(?:five_hour|seven_day)_/.test(window ?? '');

/** A profile with no `model` may choose one in its arguments or its environment, so it shares no gate. */
export const modelGate = (account: string, profile: string, model = profile): string => `${account}:${model}`;

export const isModelGateOf = (account: string, gate: string): boolean => gate.startsWith(modelGate(account, ''));
