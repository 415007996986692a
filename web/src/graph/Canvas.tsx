import cytoscape, { type Core } from "cytoscape";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { stylesheet } from "./appearance";
import { layOut } from "./layout";
import { labelOf, type Picture } from "./picture";

const MARGIN = 24;
const LARGEST_FIT = 1.25;
// Above this many nodes and links, panning and zooming move a bitmap.
const LARGE = 600;

interface Props {
  picture: Picture;
  chosen: string;
  onChoose: (id: string) => void;
}

export function Canvas({ picture, chosen, onChoose }: Props) {
  const box = useRef<HTMLDivElement>(null);
  const [graph, setGraph] = useState<Core>();
  const [drawn, setDrawn] = useState<Picture>();
  const choose = useEffectEvent(onChoose);
  const large = picture.nodes.length + picture.links.length > LARGE;

  useEffect(() => {
    const created = cytoscape({
      container: box.current,
      style: stylesheet(),
      minZoom: 0.05,
      maxZoom: 3,
      autounselectify: true,
      boxSelectionEnabled: false,
      textureOnViewport: large,
    });
    created.on("tap", "node", ({ target }) => choose(target.id()));
    const theme = matchMedia("(prefers-color-scheme: dark)");
    theme.onchange = () => created.style(stylesheet());
    setGraph(created);
    return () => {
      theme.onchange = null;
      created.destroy();
    };
  }, [large]);

  useEffect(() => {
    if (!graph) return;
    const replaced = new AbortController();
    const placed = new Map(graph.nodes().map((node) => [node.id(), node.position()]));
    layOut(picture, placed, replaced.signal).then((places) => {
      if (replaced.signal.aborted || graph.destroyed()) return;
      draw(graph, picture, places);
      if (picture.nodes.some(({ id }) => !placed.has(id))) fit(graph);
      setDrawn(picture);
    });
    return () => replaced.abort();
  }, [graph, picture]);

  useEffect(() => {
    if (!drawn) return;
    graph?.nodes(".chosen").removeClass("chosen");
    graph?.getElementById(chosen).addClass("chosen");
  }, [graph, drawn, chosen]);

  const zoom = (factor: number) =>
    graph?.zoom({
      level: graph.zoom() * factor,
      renderedPosition: { x: graph.width() / 2, y: graph.height() / 2 },
    });
  return (
    <div className="canvas" aria-busy={drawn !== picture}>
      <div ref={box} role="img" aria-label="The graph. Its nodes are also listed beside it." />
      <div className="segments">
        <button type="button" aria-label="Zoom in" onClick={() => zoom(1.4)}>
          +
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => zoom(1 / 1.4)}>
          −
        </button>
        <button type="button" onClick={() => graph && fit(graph)}>
          Fit
        </button>
      </div>
    </div>
  );
}

function draw(graph: Core, picture: Picture, places: Map<string, cytoscape.Position>) {
  const { nodes, links, path } = picture;
  const onPath = new Set(
    path && [...path.visits.map(({ node }) => node.id), ...path.links.map(({ id }) => id)],
  );
  const emphasis = (id: string) => (onPath.has(id) ? "on-path" : onPath.size ? "off-path" : "");
  const ends = (link: Picture["links"][number]) => [link.source.id, link.target.id];
  const linksAt = Map.groupBy(links.flatMap(ends), (id) => id);
  const sizeOf = (id: string) => 12 + Math.min(22, 2.5 * Math.sqrt(linksAt.get(id)?.length ?? 0));
  const between = Map.groupBy(links, (link) => ends(link).sort().join());
  graph.batch(() => {
    graph.elements().remove();
    graph.add(
      nodes.map((node) => ({
        data: { id: node.id, title: labelOf(node), size: sizeOf(node.id) },
        position: places.get(node.id),
        classes: `${node.__typename} ${emphasis(node.id)}`,
      })),
    );
    graph.add(
      [...between.values()].flatMap((pair) =>
        pair.map(({ id, rel, source, target }) => ({
          data: { id, source: source.id, target: target.id },
          classes: `${rel} ${emphasis(id)} ${pair.length > 1 ? "parallel" : ""}`,
        })),
      ),
    );
  });
}

function fit(graph: Core) {
  graph.fit(undefined, MARGIN);
  if (graph.zoom() > LARGEST_FIT) graph.zoom(LARGEST_FIT).center();
}
