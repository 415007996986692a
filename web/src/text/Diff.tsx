import { structuredPatch } from "diff";
import { useMemo } from "react";
import { stretchesOf } from "./stretches";

const GIVE_UP_MILLISECONDS = 1000;

export function Diff({ before, after }: { before: string; after: string }) {
  const patch = useMemo(
    () =>
      structuredPatch("", "", before, after, "", "", {
        context: 2,
        stripTrailingCr: true,
        timeout: GIVE_UP_MILLISECONDS,
      }),
    [before, after],
  );
  if (!patch) return <p className="meta">These versions differ too much to compare.</p>;
  if (!patch.hunks.length) return <p className="meta">The text is the same.</p>;
  const rows = patch.hunks.flatMap(({ newStart, lines }) => [
    `@Line ${newStart}`,
    ...lines.filter((line) => line[0] !== "\\"),
  ]);
  const stretches = stretchesOf([...rows.entries()], ([, row]) => row);
  return (
    <div className="diff">
      {stretches.map((stretch) => (
        <div key={stretch[0]?.[0]} className={stretches.length > 1 ? "stretch" : undefined}>
          {stretch.map(([position, row]) => {
            const Row = row[0] === "+" ? "ins" : row[0] === "-" ? "del" : "div";
            return (
              <Row key={position} className={row[0] === "@" ? "meta" : undefined}>
                {row.slice(1) || " "}
              </Row>
            );
          })}
        </div>
      ))}
    </div>
  );
}
