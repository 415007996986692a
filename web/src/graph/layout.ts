import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { Picture } from "./picture";

interface Point {
  x: number;
  y: number;
}
interface Body extends Partial<Point> {
  id: string;
  fx?: number;
  fy?: number;
}

const TICKS = 120;
const SLICE_MILLISECONDS = 12;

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
  const simulation = forceSimulation(bodies)
    .alphaDecay(1 - 0.001 ** (1 / TICKS))
    .force(
      "links",
      forceLink<Body, (typeof links)[number]>(links)
        .id(({ id }) => id)
        .distance(130),
    )
    .force("apart", forceManyBody().strength(-320))
    .force("labels", forceCollide(46))
    .force("x", forceX().strength(0.02))
    .force("y", forceY().strength(0.06))
    .stop();
  const moving = bodies.some((body) => body.fx === undefined);
  for (let tick = 0; moving && tick < TICKS && !signal.aborted; ) {
    // In slices, so that the page answers clicks while a large graph settles.
    const until = performance.now() + SLICE_MILLISECONDS;
    for (; tick < TICKS && performance.now() < until; tick++) simulation.tick();
    await new Promise((resume) => setTimeout(resume));
  }
  return new Map(bodies.map(({ id, x = 0, y = 0 }) => [id, { x, y }]));
}
