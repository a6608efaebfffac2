// The interactive spectrogram. Plotly is large, so it loads when first wanted.

import { Problem, UNREACHABLE, get } from "./api.js";
import { $, element } from "./dom.js";
import { clamp } from "./numbers.js";
import { attempt } from "./problems.js";
import { state } from "./store.js";

const CLEAR = "rgba(0,0,0,0)";
const CONFIG = { responsive: true, displaylogo: false, doubleClick: "reset", modeBarButtons: [["zoom2d", "pan2d", "resetScale2d"]] };

const plot = $("plot");

let loading = null;

function loadPlotly() {
  loading ??= new Promise((onload, onerror) => document.head.append(element("script", { src: "page/plotly.js", onload, onerror })));
  return loading.catch(() => {
    loading = null;
    throw new Problem(UNREACHABLE);
  });
}

/** A zoom fetches the same number of columns for the shorter stretch. */
async function sharpen(take) {
  const { range } = plot.layout.xaxis;
  const asked = String(range);
  const [start, end] = range.map((seconds) => clamp(Math.round(seconds * take.rate), 0, take.length));
  if (start >= end) return;
  const [{ z, x0, dx }] = (await get(`sounds/${take.key}/plot`, { start, end })).data;
  if (String(plot.layout?.xaxis.range) === asked) await Plotly.restyle(plot, { z: [z], x0, dx }, 0);
}

async function open() {
  const { take } = state;
  $("plot-dialog").showModal();
  const figure = get(`sounds/${take.key}/plot`, { start: 0, end: take.length });
  const [{ data, layout }] = await Promise.all([figure, loadPlotly()]);
  const { color, fontFamily: family } = getComputedStyle(plot);
  const look = { paper_bgcolor: CLEAR, plot_bgcolor: "#08070f", font: { color, family }, modebar: { color, bgcolor: CLEAR } };
  await Plotly.newPlot(plot, data, { ...layout, ...look }, CONFIG);
  plot.on("plotly_relayout", () => attempt("plot", () => sharpen(take)));
}

$("analyse").addEventListener("click", () => attempt("plot", open));
$("plot-dialog").addEventListener("close", () => window.Plotly?.purge(plot));
