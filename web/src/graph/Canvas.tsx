import { useEffect, useEffectEvent, useRef, useState } from "react";
import { layOut } from "./layout";
import type { Picture } from "./picture";
import { sceneOf } from "./scene";
import { createStage, type Stage } from "./stage";

interface Props {
  picture: Picture;
  /** Whether another picture is on its way. */
  loading: boolean;
  chosen: string;
  onChoose: (id: string) => void;
}

export function Canvas({ picture, loading, chosen, onChoose }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [stage, setStage] = useState<Stage>();
  const [drawn, setDrawn] = useState<Picture>();
  const choose = useEffectEvent(onChoose);

  useEffect(() => {
    if (!canvas.current) return;
    const created = createStage(canvas.current, (id) => choose(id));
    setStage(created);
    return created.close;
  }, []);

  useEffect(() => {
    if (!stage) return;
    const replaced = new AbortController();
    const placed = stage.dots();
    layOut(picture, placed, replaced.signal).then((places) => {
      if (replaced.signal.aborted) return;
      stage.show(sceneOf(picture, places));
      if (picture.nodes.some(({ id }) => !placed.has(id))) stage.fit();
      setDrawn(picture);
    });
    return () => replaced.abort();
  }, [stage, picture]);

  useEffect(() => stage?.choose(chosen), [stage, chosen]);

  return (
    <div className="canvas" aria-busy={loading || drawn !== picture}>
      <canvas
        ref={canvas}
        role="img"
        aria-label="The graph. Its nodes are also listed beside it."
      />
      <div className="segments">
        <button type="button" aria-label="Zoom in" onClick={() => stage?.zoomBy(1.4)}>
          +
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => stage?.zoomBy(1 / 1.4)}>
          −
        </button>
        <button type="button" onClick={stage?.fit}>
          Fit
        </button>
      </div>
    </div>
  );
}
