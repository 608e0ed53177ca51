import htm from "htm";
import { h } from "preact";

/** Builds elements. A value put into the template is always text or an attribute, never markup. */
export const html = htm.bind(h);
