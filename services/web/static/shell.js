// The navigation, and the page that the address names.

import { useEffect, useRef, useState } from "preact/hooks";
import { html } from "./base/html.js";
import { useAction } from "./base/loading.js";
import { to, useRoute } from "./base/routes.js";
import { callSession, mayWrite, session } from "./base/session.js";
import { DocumentPage } from "./library/document.js";
import { LibraryPage } from "./library/page.js";
import { LivePage } from "./live/page.js";
import { ReportPage } from "./live/report.js";
import { Heading } from "./parts/heading.js";
import { Icon } from "./parts/icon.js";
import { Problem } from "./parts/status.js";
import { SearchPage } from "./search/page.js";
import { TaskPage } from "./task/page.js";
import { VideoPage } from "./video/page.js";

const PAGES = new Map([
  ["", LibraryPage],
  ["search", SearchPage],
  ["videos", VideoPage],
  ["documents", DocumentPage],
  ["tasks", TaskPage],
  ["runs", ReportPage],
]);
const TABS = [
  { name: "Library", icon: "library", href: to.library(), pages: ["", "videos", "documents", "tasks"] },
  { name: "Search and ask", icon: "search", href: to.search(), pages: ["search"] },
  { name: "Live", icon: "radio", href: to.live(), pages: ["live", "runs"] },
];

const NoPage = () => html`
  <${Heading} title="There is no such page"><a href="#/">Go to the library</a><//>
`;

export function Shell({ onSession }) {
  const { page, id, query } = useRoute();
  const [following, setFollowing] = useState(false);
  const main = useRef();
  const signOut = useAction(() => callSession("DELETE").then(onSession));
  useEffect(() => {
    scrollTo(0, 0);
    if (!main.current.contains(document.activeElement)) main.current.focus({ preventScroll: true });
  }, [page, id]);
  const live = page === "live";
  const tab = ({ name, icon, href, pages }) => html`
    <a href=${href} aria-current=${pages.includes(page) ? "page" : null}>
      <${Icon} name=${icon} />
      ${name}
      ${
        following &&
        pages.includes("live") &&
        html`
          <span class="on-air" role="img" aria-label="running" />
        `
      }
    </a>
  `;
  // The Live page stays, hidden, while it has a run: looking something up must not end that.
  return html`
    <header class="bar">
      <a class="brand" href=${to.library()}>
        <img src="/app/logo.svg" alt="" width="28" height="28" />
        Stepsight
      </a>
      <nav aria-label="Main">${TABS.map(tab)}</nav>
      <div class="row">
        ${
          !mayWrite() &&
          html`
            <span class="tag">Read only</span>
          `
        }
        <a class="button quiet" href="/docs" target="_blank">REST API</a>
        ${
          session.keyed &&
          html`
            <button class="quiet" onClick=${signOut.run}>Sign out</button>
          `
        }
      </div>
    </header>
    <main ref=${main} tabindex="-1">
      <${Problem} error=${signOut.error} />
      ${
        !live &&
        html`
          <${PAGES.get(page) ?? NoPage} key=${`${page}/${id}`} id=${id} query=${query} />
        `
      }
      ${
        (live || following) &&
        html`
          <div key="live" hidden=${!live}>
            <${LivePage} query=${query} shown=${live} onFollowing=${setFollowing} />
          </div>
        `
      }
    </main>
  `;
}
