// Paints a scene. It runs at every frame of a drag, so it leaves out what cannot be seen.
import type { ZoomTransform } from "d3-zoom";
import { RELATIONS, SHAPES } from "./appearance";
import type { Point } from "./layout";
import type { Dot, Line, Scene } from "./scene";

const FADED = 0.25;
const FONT_PIXELS = { normal: 13, legible: 8, emphasised: 11 };
// Without a graphics card, any wider line is many times slower to paint.
const HAIRLINE_PIXELS = 0.99;
const LABEL_WIDTH = 130;
const OUTLINES = new Map(Object.entries(SHAPES).map(([kind, path]) => [kind, new Path2D(path)]));

type Pen = CanvasRenderingContext2D;
type Colour = (name: string) => string;

export function paint(pen: Pen, scene: Scene, view: ZoomTransform, chosen: string) {
  const { canvas } = pen;
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.translate(view.x, view.y);
  pen.scale(view.k, view.k);

  const theme = getComputedStyle(canvas);
  const colour: Colour = (name) => theme.getPropertyValue(name);
  const [left, top] = view.invert([0, 0]);
  const [right, bottom] = view.invert([width, height]);
  const inSight = (one: Point, other = one) =>
    Math.max(one.x, other.x) > left - LABEL_WIDTH &&
    Math.min(one.x, other.x) < right + LABEL_WIDTH &&
    Math.max(one.y, other.y) > top - LABEL_WIDTH &&
    Math.min(one.y, other.y) < bottom + LABEL_WIDTH;

  const lines = scene.lines.filter(({ source, target }) => inSight(source, target));
  for (const [rel, alike] of Map.groupBy(lines, ({ rel }) => rel)) {
    const look = RELATIONS[rel];
    pen.strokeStyle = pen.fillStyle = colour(look.colour);
    // Dashes keep their size on the screen, or a distant graph would need a great many.
    pen.setLineDash(look.directed ? [] : [6 / view.k, 3 / view.k]);
    for (const line of alike) paintLine(pen, line, look.directed, view.k);
  }
  pen.setLineDash([]);

  const standsOut = (dot: Dot) => dot.id === chosen || dot.onPath === true;
  const dots = [...scene.dots.values()].filter((dot) => inSight(dot));
  const plain = dots.filter((dot) => !standsOut(dot));
  for (const [kind, alike] of Map.groupBy(plain, ({ kind }) => kind)) {
    pen.fillStyle = colour(`--${kind}`);
    for (const dot of alike) {
      pen.globalAlpha = dot.onPath === false ? FADED : 1;
      pen.fill(outlineOf(dot));
    }
  }
  if (FONT_PIXELS.normal * view.k >= FONT_PIXELS.legible) paintLabels(pen, plain, 400, 1, colour);

  const emphasised = dots.filter(standsOut);
  for (const dot of emphasised) paintEmphasised(pen, dot, colour);
  const enlarged = Math.max(1, FONT_PIXELS.emphasised / FONT_PIXELS.normal / view.k);
  paintLabels(pen, emphasised, 600, enlarged, colour);
}

function paintLine(pen: Pen, line: Line, directed: boolean, zoom: number) {
  const { source, target, bend, onPath } = line;
  const course = Math.atan2(target.y - source.y, target.x - source.x);
  const middle = {
    x: (source.x + target.x) / 2 - Math.sin(course) * bend,
    y: (source.y + target.y) / 2 + Math.cos(course) * bend,
  };
  const arrival = Math.atan2(target.y - middle.y, target.x - middle.x);
  const [dx, dy] = [Math.cos(arrival), Math.sin(arrival)];
  const beforeTarget = (back: number, aside = 0): [number, number] => [
    target.x - dx * (target.radius + back) - dy * aside,
    target.y - dy * (target.radius + back) + dx * aside,
  ];
  const arrow = directed ? (onPath ? 13 : 9) : 0;
  pen.globalAlpha = onPath === false ? FADED : 1;
  pen.lineWidth = onPath ? Math.max(3.5, 2 / zoom) : Math.min(1.2, HAIRLINE_PIXELS / zoom);
  pen.beginPath();
  pen.moveTo(source.x, source.y);
  if (bend) pen.quadraticCurveTo(middle.x, middle.y, ...beforeTarget(arrow));
  else pen.lineTo(...beforeTarget(arrow));
  pen.stroke();
  if (!directed) return;
  pen.beginPath();
  pen.moveTo(...beforeTarget(0));
  pen.lineTo(...beforeTarget(arrow, arrow / 2));
  pen.lineTo(...beforeTarget(arrow, -arrow / 2));
  pen.fill();
}

function outlineOf({ kind, x, y, radius }: Dot) {
  const outline = new Path2D();
  outline.addPath(OUTLINES.get(kind) as Path2D, { a: radius, d: radius, e: x, f: y });
  return outline;
}

function paintEmphasised(pen: Pen, dot: Dot, colour: Colour) {
  pen.globalAlpha = 0.22;
  pen.fillStyle = colour("--accent");
  pen.beginPath();
  pen.arc(dot.x, dot.y, dot.radius + 7, 0, 2 * Math.PI);
  pen.fill();
  pen.globalAlpha = 1;
  pen.fillStyle = colour(`--${dot.kind}`);
  pen.strokeStyle = colour("--ink");
  pen.lineWidth = 2.5;
  const outline = outlineOf(dot);
  pen.fill(outline);
  pen.stroke(outline);
}

function paintLabels(pen: Pen, dots: Dot[], weight: number, scale: number, colour: Colour) {
  pen.font = `${weight} ${FONT_PIXELS.normal * scale}px "Inter Variable", sans-serif`;
  pen.textAlign = "center";
  pen.textBaseline = "top";
  pen.lineJoin = "round";
  pen.lineWidth = 4 * scale;
  pen.strokeStyle = colour("--surface");
  pen.fillStyle = colour("--ink");
  for (const { label, x, y, radius, onPath } of dots) {
    const text = shortened(pen, label, LABEL_WIDTH * scale);
    pen.globalAlpha = onPath === false ? FADED : 1;
    pen.strokeText(text, x, y + radius + 6);
    pen.fillText(text, x, y + radius + 6);
  }
}

/** Cut by proportion, since measuring letter by letter would cost more than the painting. */
function shortened(pen: Pen, text: string, width: number) {
  const share = width / pen.measureText(text).width;
  if (share >= 1) return text;
  const letters = Array.from(text);
  const kept = letters.slice(0, letters.length * share - 1);
  return `${kept.join("").trimEnd()}…`;
}
