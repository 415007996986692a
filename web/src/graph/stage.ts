// A canvas on which a scene can be panned and zoomed, and its nodes dragged and clicked.
import { drag } from "d3-drag";
import { pointer, select } from "d3-selection";
import { zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import { paint } from "./paint";
import type { Dot, Scene } from "./scene";

const MARGIN = { x: 64, y: 44 };
const ZOOM = { least: 0.05, largestFit: 1.25, most: 3 };
// How far a click may miss a node, and how far the pointer may move during one.
const SLACK_PIXELS = 5;

export function createStage(canvas: HTMLCanvasElement, onChoose: (id: string) => void) {
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  const surface = select(canvas);
  const view = () => zoomTransform(canvas);
  let scene: Scene = { dots: new Map(), lines: [] };
  let chosen = "";
  let frame = 0;

  function repaint() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => paint(pen, scene, view(), chosen));
  }

  function dotAt(place: [number, number]) {
    const [x, y] = view().invert(place);
    const gap = (dot: Dot) => Math.hypot(dot.x - x, dot.y - y) - dot.radius;
    const near = [...scene.dots.values()].filter((dot) => gap(dot) * view().k < SLACK_PIXELS);
    return near.sort((one, other) => gap(one) - gap(other))[0];
  }

  const zooming = zoom<HTMLCanvasElement, unknown>()
    .scaleExtent([ZOOM.least, ZOOM.most])
    .on("zoom", repaint);
  const dragging = drag<HTMLCanvasElement, unknown>()
    .container(canvas)
    .clickDistance(SLACK_PIXELS)
    .subject(({ x, y }) => dotAt([x, y]))
    .on("drag", ({ subject, dx, dy }) => {
      subject.x += dx / view().k;
      subject.y += dy / view().k;
      repaint();
    });
  surface.call(dragging).call(zooming).on("dblclick.zoom", null);
  surface.on("click", (event) => {
    const dot = dotAt(pointer(event));
    if (dot) onChoose(dot.id);
  });
  const theme = matchMedia("(prefers-color-scheme: dark)");
  theme.onchange = repaint;
  const size = new ResizeObserver(repaint);
  size.observe(canvas);

  return {
    dots: () => scene.dots,
    show(next: Scene) {
      scene = next;
      repaint();
    },
    choose(id: string) {
      chosen = id;
      repaint();
    },
    zoomBy: (factor: number) => zooming.scaleBy(surface, factor),
    fit() {
      if (!scene.dots.size) return;
      const room = { x: canvas.clientWidth, y: canvas.clientHeight };
      const along = (axis: "x" | "y") => {
        const places = [...scene.dots.values()].map((dot) => dot[axis]);
        const [least, most] = [Math.min(...places), Math.max(...places)];
        const scale = (room[axis] - 2 * MARGIN[axis]) / (most - least);
        return { middle: (least + most) / 2, scale };
      };
      const [x, y] = [along("x"), along("y")];
      const scale = Math.max(ZOOM.least, Math.min(x.scale, y.scale, ZOOM.largestFit));
      const centred = zoomIdentity.translate(room.x / 2, room.y / 2);
      zooming.transform(surface, centred.scale(scale).translate(-x.middle, -y.middle));
    },
    close() {
      theme.onchange = null;
      size.disconnect();
      cancelAnimationFrame(frame);
    },
  };
}

export type Stage = ReturnType<typeof createStage>;
