import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import { useQuery, useRedraw } from './hooks';
import { live, subscribe } from './live';
import { Empty } from './parts/basics';
import { HealthNotice } from './parts/health-notice';
import { Sidebar } from './parts/sidebar';
import { Accounts } from './views/accounts';
import { Overview } from './views/overview';
import { Pools } from './views/pools';
import { TaskPage } from './views/task';
import { Tasks } from './views/tasks';
import { Waits } from './views/waits';

function onNavigation(redraw: () => void): () => void {
  window.addEventListener('hashchange', redraw);
  return () => window.removeEventListener('hashchange', redraw);
}

function Notice(): JSX.Element | null {
  if (live.link === 'away')
    return (
      <p class="notice" role="alert">
        <strong>The daemon is away.</strong> Running agents go on, and this page catches up when it is back. To start
        it: <code>layby start</code>
      </p>
    );
  if (!live.outdated) return null;
  return (
    <p class="notice" role="status">
      layby was updated.{' '}
      <button type="button" onClick={() => location.reload()}>
        Reload
      </button>
    </p>
  );
}

function Pages(): JSX.Element {
  useRedraw(onNavigation);
  const [, page = '', id = '', tab = ''] = location.hash.split('/');
  const { data, failure } = useQuery('inbox', {}, ['task', 'question']);
  const inbox = data?.inbox;
  const heading = live.tasks.get(id)?.title;
  useEffect(() => {
    document.title = `${inbox?.length ? `(${inbox.length}) ` : ''}${heading ? `${heading} · ` : ''}layby`;
  }, [inbox?.length, heading]);
  useEffect(() => window.scrollTo(0, 0), [page, id]);

  const pages: Record<string, JSX.Element> = {
    tasks: id && id !== 'search' ? <TaskPage key={id} id={id} tab={tab} /> : <Tasks searching={id !== ''} />,
    pools: <Pools />,
    waits: <Waits />,
    accounts: <Accounts />,
  };
  const known = Object.hasOwn(pages, page);
  return (
    <div class="app">
      <Sidebar page={known ? page : ''} inbox={inbox?.length ?? 0} />
      <div>
        <Notice />
        {live.link === 'up' && live.health && <HealthNotice health={live.health} />}
        <main tabIndex={-1}>{known ? pages[page] : <Overview inbox={inbox} failure={failure} />}</main>
      </div>
    </div>
  );
}

export function App(): JSX.Element | null {
  useRedraw(subscribe);
  if (live.link !== 'refused') return live.welcome ? <Pages /> : <Notice />;
  return (
    <main class="alone">
      <img src="/icon.svg" alt="" width="40" height="40" />
      <Empty title="This browser is not signed in" command="layby dashboard">
        This command opens the page with your token.
      </Empty>
    </main>
  );
}
