// Compares two texts off the page's thread, since very different ones take seconds.
import { structuredPatch } from "diff";

const GIVE_UP_MILLISECONDS = 5000;

/** Each row starts with `+`, `-`, a space, or `@` for a heading. Null if it took too long. */
export type Rows = string[] | null;

self.onmessage = ({ data: [before, after] }: MessageEvent<[string, string]>) => {
  const patch = structuredPatch("", "", before, after, "", "", {
    context: 2,
    stripTrailingCr: true,
    timeout: GIVE_UP_MILLISECONDS,
  });
  const rows = patch?.hunks.flatMap(({ newStart, lines }) => [
    `@Line ${newStart}`,
    ...lines.filter((line) => line[0] !== "\\"),
  ]);
  postMessage((rows ?? null) satisfies Rows);
};
