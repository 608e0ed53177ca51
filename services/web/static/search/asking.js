import { createParser } from "eventsource-parser";
import { useEffect, useState } from "preact/hooks";
import { request } from "../base/api.js";

async function ask(asking, onText, signal) {
  const response = await request("POST", "/v1/ask", { ...asking, stream: true }, signal);
  let answer;
  const parser = createParser({
    onEvent({ event, data }) {
      const sent = JSON.parse(data);
      if (event === "problem") throw new Error(sent.detail);
      if (event === "text") onText(sent.text);
      if (event === "answer") answer = sent;
    },
  });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) parser.feed(piece.value);
  if (!answer) throw new Error("The answer broke off. Ask again.");
  return answer;
}

/** The `text` so far, and then the whole `answer` or an `error`. */
export function useAnswer(asking) {
  const [state, setState] = useState({ text: "" });
  useEffect(() => {
    const waiting = new AbortController();
    ask(asking, (more) => setState(({ text }) => ({ text: text + more })), waiting.signal).then(
      (answer) => setState({ text: answer.answer, answer }),
      (error) => waiting.signal.aborted || setState(({ text }) => ({ text, error })),
    );
    return () => waiting.abort();
  }, []);
  return state;
}
