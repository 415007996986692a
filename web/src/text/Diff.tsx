import { useEffect, useState } from "react";
import { Loading } from "../parts/states";
import type { Rows } from "./diff.worker";
import { stretchesOf } from "./stretches";

export function Diff({ before, after }: { before: string; after: string }) {
  const [rows, setRows] = useState<Rows>();
  useEffect(() => {
    const worker = new Worker("/assets/diff.worker.js");
    worker.onmessage = ({ data }) => setRows(data);
    worker.onerror = () => setRows(null);
    worker.postMessage([before, after]);
    return () => worker.terminate();
  }, [before, after]);
  if (rows === undefined) return <Loading />;
  if (!rows)
    return <p className="meta">These versions could not be compared. They may differ too much.</p>;
  if (!rows.length) return <p className="meta">The text is the same.</p>;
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
