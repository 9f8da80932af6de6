export interface CalledProgram {
  name: string;
  /** An earlier command may install it or change `PATH`, or the script may do without it. */
  uncertain: boolean;
}

const CHANGES_PROGRAMS = /^(\.|source|export|eval|corepack|if|case|command)\s|\bPATH=|\bpip3? install|\s-g\b|\(\)/;

/** The programs that shell scripts, run in this order, look up on `PATH`. It reads only their plain commands. */
export function programsIn(scripts: string[]): CalledProgram[] {
  const found = new Map<string, CalledProgram>();
  let uncertain = false;
  for (const script of scripts) {
    const plain = script.replace(/\\\n/g, ' ').replace(/\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#.*|<<[\s\S]*/g, '$');
    for (const line of plain.split(/[;\n]/)) {
      for (const command of line.split(/&&|\|\|?/).map((text) => text.trim())) {
        uncertain ||= CHANGES_PROGRAMS.test(command);
        const name = /^(?:\w+=\S*\s+)*([A-Za-z][\w.+-]*)(?:\s|$)/.exec(command)?.[1];
        if (name && !found.has(name)) found.set(name, { name, uncertain: uncertain || line.includes('||') });
      }
    }
  }
  return [...found.values()];
}
