
// Charts. Users' text goes only into the hover box, and never into a Vega expression.

const SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross"];
const AXIS = {
  labelColor: "currentColor", titleColor: "currentColor", labelFontSize: 12, titleFontSize: 12,
  titleFontWeight: "normal", gridColor: "#888", gridOpacity: 0.2, domain: false, ticks: false, labelPadding: 6,
};
const quantity = (field, title, more) => ({ field, title, type: "quantitative", ...more });
// A larger, unseen mark makes each point easy to hover over.
const TARGET = { mark: { type: "circle", size: 500, opacity: 0, tooltip: true, cursor: "pointer" } };

function lines({ x, y, colours, rate, style, bars, points }, width) {
  const [isLength, isCost, isGrowing] = ["lengths", "costs", "growing"].map((name) => name === style);
  const xs = [...new Set(points.map((point) => point.x))].sort((a, b) => a - b);
  const byLine = (range) => ({
    field: "line", type: "nominal", legend: null, scale: { domain: colours.map((_, at) => at), range },
  });
  // Lines stand a little apart, so that their bars do not hide each other.
  const [spread, back] = isGrowing ? [Math.sqrt, (at) => at * Math.abs(at)] : [Number, Number];
  const apart = bars && !isCost ? (5 * (spread(xs.at(-1)) - spread(xs[0]))) / width : 0;
  const values = points.map((point) => ({ ...point, at: back(spread(point.x) + apart * (point.line - (colours.length - 1) / 2)) }));
  const highest = Math.max(style === "whole range" ? 1 : 0.1, ...points.map((point) => (bars ? point.high : null) ?? point.y));
  const lowest = Math.min(0, ...points.map((point) => (bars ? point.low : null) ?? point.y));
  // One run-on sentence must not flatten every line.
  const [bottom, top] = isLength ? [Math.min(lowest, -2), Math.min(Math.max(highest, 2), xs.at(-1))] : [lowest, highest];
  const aim = { values: [xs[0], xs.at(-1)].map((at) => ({ at, y: 0 })) };
  const best = points.some((point) => point.best) && [{ filter: "datum.best" }];
  const ticks = xs.length <= width / 30 ? { values: xs } : { tickMinStep: 1 };
  const ranges = points.filter((point) => point.range).map((point) => [point.x, point.range]); // of numbers only
  if (ranges.length) ticks.labelExpr = `${JSON.stringify(Object.fromEntries(ranges))}[datum.value]`;
  const steps = {
    scale: { type: isGrowing ? "sqrt" : "linear", zero: false, nice: false, padding: 22 },
    axis: { ...ticks, format: xs.at(-1) < 1e5 ? ",d" : "~s", grid: false, labelOverlap: true },
  };
  const amounts = { scale: { domain: [0, 1.1 * xs.at(-1)] }, axis: { format: ",~r", tickCount: 5 } };
  return {
    data: { values },
    encoding: {
      x: quantity("at", x, isCost ? amounts : steps),
      y: quantity("y", y, { scale: { domain: [bottom, top], nice: true, clamp: true }, axis: { format: rate ? "~%" : "~g", tickCount: 5 } }),
      color: byLine(colours),
    },
    layer: [
      isLength && { data: aim, mark: { type: "line", strokeDash: [4, 4], strokeWidth: 1 }, encoding: { color: { value: "#888" } } },
      bars && { mark: { type: "rule", opacity: 0.45, strokeWidth: 2 }, encoding: { y: quantity("low", y), y2: { field: "high" } } },
      { mark: "line" },
      { mark: { type: "point", filled: true, size: 60, opacity: 1 }, encoding: { shape: byLine(SHAPES) }, name: "values" },
      best && { transform: best, mark: { type: "point", size: 380, strokeWidth: 2, opacity: 1 }, name: "best" },
      best && { transform: best, mark: { type: "text", text: "best overall", dy: -20, fontSize: 12 }, encoding: { color: { value: "currentColor" } } },
      TARGET,
    ].filter(Boolean),
  };
}

const hover = Object.assign(element("div", "hover"), { hidden: true, role: "tooltip" });
document.body.append(hover);

function showHover(handler, event, item, value) {
  hover.hidden = !(value && item.datum?.about);
  if (hover.hidden) return;
  hover.replaceChildren(...item.datum.about.map((text) => element("div", "", text)));
  hover.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - hover.offsetWidth - 18))}px`;
  hover.style.top = `${Math.max(0, event.clientY - hover.offsetHeight - 10)}px`;
}

const charts = new Map();

async function drawChart(box) {
  const [width, height] = [box.clientWidth, box.clientHeight];
  if (!width || charts.get(box)?.width === width) return;
  charts.get(box)?.view?.finalize();
  charts.set(box, { width });
  const data = JSON.parse(box.dataset.chart);
  if (!data.points.some((point) => point.y !== null)) return box.replaceChildren("Nothing to draw.");
  const frame = { width, height, background: null, autosize: { type: "fit", contains: "padding" } };
  const config = { axis: AXIS, view: { stroke: null }, font: "system-ui, sans-serif", aria: false };
  // `ast` has expressions interpreted, since the page's policy allows no eval.
  const options = { renderer: "svg", ast: true, actions: false, defaultStyle: false, tooltip: showHover };
  const { view } = await vegaEmbed(box, { ...frame, config, ...lines(data, width) }, options);
  view.addEventListener("click", (event, item) => item?.datum?.link && follow(item.datum.link));
  charts.set(box, { width, view });
}

// A chart is drawn when its tab first shows, and again when its width changes.
const resized = new ResizeObserver((changes) => changes.forEach(({ target }) => setTimeout(drawChart, 0, target)));
document.querySelectorAll(".chart").forEach((box) => resized.observe(box));
addEventListener("scroll", () => (hover.hidden = true), { passive: true });
