/** `Object.assign`, with the fields checked against the target's type. */
export const setFields = <T extends object>(target: T, fields: Partial<NoInfer<T>>): T => Object.assign(target, fields);
