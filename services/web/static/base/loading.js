import { useEffect, useState } from "preact/hooks";

/** What `load` gives for `keys`. After `reload()`, the old data stays until the new has come. */
export function useLoad(load, keys, revision = 0) {
  const key = JSON.stringify(keys);
  const [state, setState] = useState({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    let wanted = true;
    Promise.resolve(load()).then(
      (data) => wanted && setState({ key, data }),
      (error) => wanted && setState({ key, error }),
    );
    return () => (wanted = false);
  }, [key, round, revision]);
  return { ...(state.key === key && state), reload: () => setRound((n) => n + 1) };
}

/** `run` does `act` as an event's handler, once at a time. */
export function useAction(act) {
  const [state, setState] = useState({ busy: false });
  async function run(event, ...values) {
    event?.preventDefault();
    if (state.busy) return;
    setState({ busy: true });
    try {
      await act(event, ...values);
      setState({ busy: false });
    } catch (error) {
      setState({ busy: false, error });
    }
  }
  return { ...state, run };
}
