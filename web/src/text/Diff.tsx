import { structuredPatch } from "diff";
import { useMemo } from "react";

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
  return (
    <div className="diff">
      {patch.hunks.map((hunk) => (
        <div key={hunk.newStart}>
          <div className="meta">Line {hunk.newStart}</div>
          {hunk.lines.map((line, offset) => {
            const Line = line[0] === "+" ? "ins" : line[0] === "-" ? "del" : "div";
            const position = hunk.newStart + offset;
            return line[0] !== "\\" && <Line key={position}>{line.slice(1) || " "}</Line>;
          })}
        </div>
      ))}
    </div>
  );
}
