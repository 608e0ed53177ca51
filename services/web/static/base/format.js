/** As m:ss or h:mm:ss; with `exact`, fractions of a second are kept. */
export function clock(seconds, exact = false) {
  const milliseconds = Math.round(seconds * 1000);
  const whole = Math.floor(milliseconds / 1000);
  const [h, m, s] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  const two = (n) => String(n).padStart(2, "0");
  const fraction = exact ? String((milliseconds % 1000) / 1000).slice(1) : "";
  return `${h ? `${h}:${two(m)}` : m}:${two(s)}${fraction}`;
}

/** Reads "65", "1:05.5" and "1:05,5". Anything else gives NaN. */
export function secondsOf(text) {
  const typed = text.trim().replace(",", ".");
  if (!/^\d+(:[0-5]?\d){0,2}(\.\d+)?$/.test(typed)) return NaN;
  return typed.split(":").reduce((sum, part) => 60 * sum + Number(part), 0);
}

export const stretch = ({ start, end }) => `${clock(start)}–${clock(end)}`;

export const percent = (share) => `${Math.round(100 * share)}%`;

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const date = (iso) => new Date(iso).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** A hue for each distinct name, with neighbours far apart on the colour wheel. */
export const hues = (names) => new Map([...new Set(names)].map((name, n) => [name, (180 + 137.5 * n) % 360]));
