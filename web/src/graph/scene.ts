// A picture as geometry: where each node and link lies, and how much it stands out.
import type { Rel } from "../api/graphql";
import type { Point } from "./layout";
import { type DrawnNode, labelOf, type Picture } from "./picture";

const PARALLEL_GAP = 18;

/** Undefined while no path is shown. */
type OnPath = boolean | undefined;

export interface Dot extends Point {
  id: string;
  kind: DrawnNode["__typename"];
  label: string;
  radius: number;
  onPath: OnPath;
}

export interface Line {
  source: Dot;
  target: Dot;
  rel: Rel;
  /** How far it bows sideways, to keep clear of other links between the same nodes. */
  bend: number;
  onPath: OnPath;
}

export interface Scene {
  dots: Map<string, Dot>;
  lines: Line[];
}

export function sceneOf({ nodes, links, path }: Picture, places: Map<string, Point>): Scene {
  const steps = new Set(
    path && [...path.visits.map(({ node }) => node.id), ...path.links.map(({ id }) => id)],
  );
  const onPath = (id: string) => (steps.size ? steps.has(id) : undefined);
  const ends = (link: Picture["links"][number]) => [link.source.id, link.target.id];
  const linksAt = Map.groupBy(links.flatMap(ends), (id) => id);
  const dots = new Map<string, Dot>();
  for (const node of nodes) {
    const { id, __typename: kind } = node;
    const radius = 6 + Math.min(11, 1.25 * Math.sqrt(linksAt.get(id)?.length ?? 0));
    const { x = 0, y = 0 } = places.get(id) ?? {};
    dots.set(id, { id, kind, label: labelOf(node), radius, x, y, onPath: onPath(id) });
  }
  const between = Map.groupBy(links, (link) => ends(link).sort().join());
  const lines = [...between.values()].flatMap((parallel) =>
    parallel.flatMap((link, index) => {
      const [source, target] = ends(link).map((id) => dots.get(id));
      if (!source || !target) return [];
      const side = source.id < target.id ? 1 : -1;
      const bend = side * (index - (parallel.length - 1) / 2) * PARALLEL_GAP;
      return { source, target, rel: link.rel, bend, onPath: onPath(link.id) };
    }),
  );
  return { dots, lines };
}
