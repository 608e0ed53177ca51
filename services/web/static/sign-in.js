import { html } from "./base/html.js";
import { useAction } from "./base/loading.js";
import { callSession } from "./base/session.js";
import { Heading } from "./parts/heading.js";
import { Problem } from "./parts/status.js";

export function SignIn({ onSession }) {
  const signIn = useAction(async ({ target }) => {
    await callSession("POST", { key: target.elements.key.value.trim() });
    onSession();
  });
  return html`
    <main class="sign-in">
      <form class="card stack" onSubmit=${signIn.run}>
        <img src="/app/logo.svg" alt="" width="48" height="48" />
        <${Heading} title="Sign in to Stepsight">Whoever runs this server has the key.<//>
        <label>
          Key
          <input name="key" type="password" autocomplete="current-password" required />
        </label>
        <${Problem} error=${signIn.error} />
        <button class="primary" aria-busy=${signIn.busy}>Sign in</button>
      </form>
    </main>
  `;
}
