import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import { pause } from "../parts/pause";
import type { Picture } from "./picture";

export interface Point {
  x: number;
  y: number;
}
interface Body extends Partial<Point> {
  id: string;
  fx?: number;
  fy?: number;
}

const TICKS = { small: 400, large: 120 };
const SMALL_NODES = 200;
const SLICE_MILLISECONDS = 30;

/** Finds a place for each new node. Those already `placed` stay put, so that the eye keeps them. */
export async function layOut(picture: Picture, placed: Map<string, Point>, signal: AbortSignal) {
  const links = picture.links.map((link) => ({ source: link.source.id, target: link.target.id }));
  const neighbour = new Map<string, Point | undefined>();
  for (const { source, target } of links) {
    if (placed.has(source)) neighbour.set(target, placed.get(source));
    if (placed.has(target)) neighbour.set(source, placed.get(target));
  }
  const bodies = picture.nodes.map(({ id }, index): Body => {
    const own = placed.get(id);
    const near = neighbour.get(id);
    if (own) return { id, fx: own.x, fy: own.y };
    return near ? { id, x: near.x + Math.cos(index), y: near.y + Math.sin(index) } : { id };
  });
  const ticks = bodies.length > SMALL_NODES ? TICKS.large : TICKS.small;
  const simulation = forceSimulation(bodies)
    .alphaDecay(1 - 0.001 ** (1 / ticks))
    .force(
      "links",
      forceLink<Body, (typeof links)[number]>(links)
        .id(({ id }) => id)
        .distance(95),
    )
    .force("apart", forceManyBody().theta(1.2).strength(-550))
    .force("x", forceX().strength(0.03))
    .force("y", forceY().strength(0.1))
    .stop();
  const moving = bodies.some((body) => body.fx === undefined);
  for (let tick = 0; moving && tick < ticks && !signal.aborted;) {
    // In slices, so that the page answers clicks while a large graph settles.
    const until = performance.now() + SLICE_MILLISECONDS;
    for (; tick < ticks && performance.now() < until; tick++) {
      // Room for labels comes late, since nodes have to pass each other to untangle.
      if (tick === ticks / 2) simulation.force("labels", forceCollide(44));
      simulation.tick();
    }
    await pause(0);
  }
  return new Map(bodies.map(({ id, x = 0, y = 0 }) => [id, { x, y }]));
}
