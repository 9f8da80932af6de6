// A key activates the control with that `data-key`, so a shortcut does only what a click would.

export const SHORTCUTS: [keys: string[], does: string][] = [
  [['1', '2', '3', '4', '5'], 'Go to a page'],
  [['j', 'k'], 'Next or previous item'],
  [['/'], 'Search tasks'],
  [['n'], 'New task'],
  [['s', 'd', 'l'], "A task's summary, diff or log"],
  [['Ctrl', 'Enter'], 'Send the form, by its highlighted button'],
  [['Esc'], 'Leave a field or close a dialog'],
  [['t'], 'Light or dark'],
  [['?'], 'This list'],
];

function moveFocus(by: number): void {
  const items = [...document.querySelectorAll<HTMLElement>('[data-item]')];
  const current = items.findIndex((item) => item.contains(document.activeElement));
  items[Math.max(0, current + by)]?.focus();
}

export function onKey(event: KeyboardEvent): void {
  const { key, ctrlKey, metaKey, altKey } = event;
  const target = event.target as HTMLElement;
  if (key === 'Enter' && (ctrlKey || metaKey)) target.closest('form')?.querySelector<HTMLElement>('.primary')?.click();
  if (ctrlKey || metaKey || altKey || document.querySelector('dialog[open]')) return;
  if (target.matches('input, textarea, select')) {
    if (key === 'Escape') (target.closest<HTMLElement>('[data-item]') ?? document.querySelector('main'))?.focus();
    return;
  }
  if (key === 'j' || key === 'k') moveFocus(key === 'j' ? 1 : -1);
  const control = document.querySelector<HTMLElement>(`[data-key="${CSS.escape(key)}"]`);
  if (control) {
    event.preventDefault();
    if (control.matches('input')) control.focus();
    else control.click();
  } else if (key === '/') {
    event.preventDefault();
    location.hash = '#/tasks/search';
  }
}
