// macOS's `ps`, on Linux. It shows no environment for a system program, and escapes what is not printable ASCII.
// Usage: macos-ps.js BOOT_SECONDS [-axEww] -o COLUMN=,... [-p PID]
const { readdirSync, readFileSync, readlinkSync } = require('node:fs');

const [bootSeconds, ...args] = process.argv.slice(2);
const after = (flag) => (args.includes(flag) ? args[args.indexOf(flag) + 1] : undefined);
const withEnv = args.some((arg) => /^-\w*E/.test(arg));

function visible(byte) {
  if (byte === 0) return ' ';
  if (byte > 127) return `M-${visible(byte - 128)}`;
  return byte < 32 ? `\\${byte.toString(8).padStart(3, '0')}` : String.fromCharCode(byte);
}

const text = (pid, file) => [...readFileSync(`/proc/${pid}/${file}`)].map(visible).join('').trim();

function environment(pid) {
  try {
    const program = readlinkSync(`/proc/${pid}/exe`);
    return /^(\/usr)?\/s?bin\//.test(program) && program !== process.execPath ? '' : ` ${text(pid, 'environ')}`;
  } catch {
    return '';
  }
}

function line(pid) {
  const status = readFileSync(`/proc/${pid}/stat`, 'utf8');
  const [stat, ppid, pgid, ...rest] = status.slice(status.lastIndexOf(')') + 2).split(' ');
  const started = new Date((Number(bootSeconds) + rest[16] / 100) * 1000);
  const [weekday, day, month, year, time] = started.toUTCString().replace(',', '').split(' ');
  const lstart = `${weekday} ${month} ${day.replace(/^0/, ' ')} ${time} ${year}    `;
  const command = text(pid, 'cmdline') + (withEnv ? environment(pid) : '');
  const seconds = (Number(rest[8]) + Number(rest[9])) / 100;
  const cpuTime = `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, '0')}`;
  const columns = { time: cpuTime, pid, ppid, pgid, stat, lstart, command, rss: String(rest[18] * 4), pcpu: '0.0' };
  return after('-o')
    .split(',')
    .map((name) => columns[name.replace('=', '')].padStart(5))
    .join(' ');
}

for (const pid of after('-p')?.split(',') ?? readdirSync('/proc').filter(Number)) {
  try {
    console.log(line(pid));
  } catch (error) {
    if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error;
  }
}
