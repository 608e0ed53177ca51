import { render } from "preact";
import { useEffect } from "preact/hooks";
import { html } from "./base/html.js";
import { useLoad } from "./base/loading.js";
import { callSession } from "./base/session.js";
import { Loaded } from "./parts/status.js";
import { Shell } from "./shell.js";
import { SignIn } from "./sign-in.js";

function App() {
  const session = useLoad(() => callSession("GET"), []);
  useEffect(() => addEventListener("signedout", session.reload), []);
  const page = ({ right }) => html`
    <${right ? Shell : SignIn} onSession=${session.reload} />
  `;
  return html`
    <${Loaded} from=${session}>${page}<//>
  `;
}

// A file dropped beside the drop zone would otherwise replace the app.
for (const kind of ["dragover", "drop"]) {
  addEventListener(kind, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
render(
  html`
    <${App} />
  `,
  document.getElementById("app"),
);
