// The programs that layby runs during chaos. Each writes down what it does and whom it finds running beside it.
import { answer } from '../test/support/agents';
import type { World } from '../test/support/world';

export const CAPACITY: Record<string, number> = { agents: 3, stacks: 2, narrow: 1, wide: 3 };

// Of two that overlap, the second finds the first, since each signs in before it looks.
const witness = (dir: string): string => `
note() { echo "$*" >>"${dir}/evidence"; }
born() { read -r stat 2>/dev/null <"/proc/$1/stat" && set -- $stat && [ "$3" != Z ] && started=\${22}; }
enter() { # pool, who, units, run
  born $$; badge="${dir}/live/$1/$$:$started:$2:$3"; : >"$badge"; beside=
  for other in "${dir}/live/$1"/*; do
    [ "$other" = "$badge" ] && continue
    name=\${other##*/}; rest=\${name#*:}
    if born "\${name%%:*}" && [ "$started" = "\${rest%%:*}" ]; then beside="$beside \${rest#*:}"; else rm -f "$other"; fi
  done
  note enter "$@" $beside
  [ -n "$WORLD" ] || note wrong "$2" was run without the environment of its caller
}
leave() { note leave "$1" "$2"; rm -f "$badge"; }
whole() { for file; do [ -s "$file" ] || [ ! -e "$file" ] || note wrong "$LAYBY_TASK" was given an empty "$file"; done; }
once() { mkdir "${dir}/once/$LAYBY_TASK.$1" 2>/dev/null; }`;

const AGENT = `run=\${LAYBY_RESULT%/*}; run=\${run##*/}
enter agents "$LAYBY_TASK" 1 "$run"; trap 'leave agents "$LAYBY_TASK"' EXIT
cat >/dev/null
whole README.md .env deps/library generated
setsid sleep 3600 </dev/null >/dev/null 2>&1 &
sleep "$CHAOS_SECONDS"
if [ "$CHAOS_CAP" = "$LAYBY_ROLE" ] && once cap; then
  note did "cap reported"
  echo "{\\"stop\\":\\"usage_capped\\",\\"until\\":\\"$(date -u -d '4 seconds' +%FT%TZ)\\"}" >"$LAYBY_RESULT"; exit
fi
if [ "$LAYBY_ROLE" = reviewer ]; then
  if [ "$LAYBY_ROUND" -lt "$CHAOS_ROUNDS" ]; then ${answer({ verdict: 'changes_requested', summary: 'More.', findings: [] })}
  else ${answer({ verdict: 'approved', summary: 'Fine.', findings: [] })}; fi
  exit
fi
if [ -n "$CHAOS_YIELD" ] && once yield; then note did "agent's wait"; layby wait timer:duration=2s; exit; fi
if [ -e ledger-developer ]; then
  # A quarter of the tasks sign the ledger, and so conflict. A quarter take the throne, which has room for one.
  case $LAYBY_TASK in
    [0-3]*) { grep -v '^[<=>]' ledger-developer; grep -q "$LAYBY_TASK" ledger-developer || echo "$LAYBY_TASK"; } >.ledger &&
      sync .ledger && mv .ledger ledger-developer || exit ;;
    [4-7]*) rm -f throne-*; echo "$LAYBY_TASK" >"throne-$LAYBY_TASK-developer" || exit ;;
  esac
fi
echo "$run" >"committed-$LAYBY_TASK-$run" && note wrote "$LAYBY_TASK" "committed-$LAYBY_TASK-$run" && git add -A && git -c user.name=A -c user.email=a@example.invalid commit -qm "$run" &&
  commit=$(git rev-parse HEAD) || exit
note commit "$LAYBY_TASK" "$commit" "committed-$LAYBY_TASK-$run"
echo "$run" >"loose-$LAYBY_TASK-$run" && note loose "$LAYBY_TASK" "loose-$LAYBY_TASK-$run" || exit
true >"empty-$LAYBY_TASK-$run" && note empty "$LAYBY_TASK" "empty-$LAYBY_TASK-$run" || exit
sleep "$CHAOS_SECONDS"`;

const SETUP = 'mkdir -p deps && echo library >deps/library && echo generated >generated && sleep 0.5';

const CHECK = `set -- throne-*
case $PWD in */landings/*)
  sleep 0.3; note did "check before a landing"; [ $# = 1 ] && commit=$(git rev-parse HEAD) && note passed "$commit"; exit
esac
enter agents "$LAYBY_TASK" 1 "check-$$"; trap 'leave agents "$LAYBY_TASK"' EXIT
sleep 0.3
[ $# = 1 ] || exit
[ -z "$CHAOS_RED" ] || ! once red`;

const SERVER = `require('net').createServer((socket) => socket.on('error', () => {}).end(process.env.LAYBY_LEASE))
  .listen(process.env.PORT, '127.0.0.1', () => require('fs').writeFileSync(process.env.WORLD + '/ready/' + process.env.LAYBY_LEASE, ''))`;

const USE_STACK = `enter "$1" "$2" 1 turn; sleep "$3"
said=$(bash -c 'cat </dev/tcp/127.0.0.1/$PORT')
[ "$said" = "$LAYBY_LEASE" ] || note wrong "$2" had the lease "$LAYBY_LEASE", but its port said "'$said'"
leave "$1" "$2"`;

export const STACK = {
  ports: ['PORT'],
  up: 'serve-stack &',
  ready: 'test -e "$WORLD/ready/$LAYBY_LEASE"',
  down: 'true',
};

/** Puts the programs on the world's PATH, and writes the config.yaml that names them. */
export function install(world: World): void {
  const program = (name: string, body: string): string => world.script(name, `${witness(world.dir)}\n${body}`);
  for (const folder of ['once', 'ready', ...Object.keys(CAPACITY).map((pool) => `live/${pool}`)])
    world.write(`${folder}/.keep`, '');
  // For a repair, which has the environment of whoever lands.
  Object.assign(world.env, { CHAOS_SECONDS: '0.1', CHAOS_ROUNDS: '1' });
  world.write('server.js', SERVER);
  program('set-up', SETUP);
  program('check', CHECK);
  program('take-turn', 'enter "$1" "$2" "$3" turn; sleep "$4"; leave "$1" "$2"');
  program('use-stack', USE_STACK);
  program('serve-stack', 'enter stacks "$LAYBY_LEASE" 1 up; note port "$PORT"; exec node "$WORLD/server.js"');
  const profile = { runtime: 'command', bin: program('agent', AGENT) };
  world.configure({
    pools: Object.fromEntries(Object.entries(CAPACITY).map(([name, capacity]) => [name, { capacity }])),
    profiles: { first: profile, second: profile },
    history: { tidy_every: '20s', keep_ended: '1m' },
    limits: { backoff_first: '1s', backoff_longest: '4s', probe: '20s' },
  });
}
