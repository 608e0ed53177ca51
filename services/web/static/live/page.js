import { useEffect, useRef, useState } from "preact/hooks";
import { html } from "../base/html.js";
import { go, to } from "../base/routes.js";
import { Run } from "./run.js";
import { Start } from "./start.js";

export function LivePage({ query, shown, onFollowing }) {
  const [{ chosen, error }, setState] = useState({});
  const isShown = useRef();
  isShown.current = shown;
  useEffect(() => onFollowing(Boolean(chosen)), [chosen]);
  function end({ report, error }) {
    setState({ error });
    if (report && isShown.current) go(to.report(report));
    else onFollowing(false);
  }
  return chosen
    ? html`
        <${Run} ...${chosen} shown=${shown} onEnd=${end} />
      `
    : html`
        <${Start} query=${query} error=${error} onStart=${(chosen) => setState({ chosen })} />
      `;
}
