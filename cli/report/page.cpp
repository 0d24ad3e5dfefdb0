#include "report/page.hpp"

#include <wick/runtime.hpp>

#include <cmath>

#include "format.hpp"
#include "report/chart.hpp"
#include "report/findings.hpp"
#include "report/html.hpp"

namespace wick::cli {
namespace {

constexpr const char* kStyle = R"(
:root { color-scheme: light dark; --faint: #8884; --dim: #808791; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1040px; margin: 2em auto; padding: 0 1em; }
h1, h2 { margin-bottom: 0; } h2 { margin-top: 1.8em; font-size: 1.2em; }
p, small { color: var(--dim); } p { margin-top: .2em; } figure { margin: 0; }
.tiles, .charts, .pictures { display: grid; gap: 16px; }
.tiles { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); }
.tiles div { border: 1px solid var(--faint); border-radius: 8px; padding: .7em 1em; }
.tiles b { display: block; font-size: 1.7em; }
.charts { grid-template-columns: repeat(auto-fit, minmax(280px, 1fr)); margin-top: .6em; }
svg text { font-size: 11px; fill: var(--dim); } .grid { stroke: var(--faint); }
polyline { fill: none; stroke: currentColor; stroke-width: 2; } circle { fill: currentColor; }
.train { color: #3b7dd8; } .test { color: #dd6b20; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .4em .6em; text-align: right; white-space: nowrap; } th { font-size: .85em; }
.pictures { grid-template-columns: repeat(auto-fill, minmax(112px, 1fr)); font-size: .85em; }
.pictures img { width: 100%; aspect-ratio: 1; object-fit: cover; border-radius: 6px; }
.coarse { image-rendering: pixelated; } figcaption, li { overflow-wrap: anywhere; }
th { max-width: 16em; overflow: hidden; text-overflow: ellipsis; } .wide { max-width: 560px; }
.list { width: auto; min-width: 50%; } .list td { border-top: 1px solid var(--faint); }
)";

std::string tile(const std::string& figure, const std::string& name) {
  return text("<div><b>{}</b><small>{}</small></div>", figure, name);
}

std::string tiles(const Job& job, const Run& run) {
  const Scores& scores = run.scores;
  const std::string part = eval_split_name(job);
  std::string figures;
  if (job.classes.empty()) {
    figures = tile(text("{:.4g}", scores.rmse), part + " RMSE") +
              tile(text("{:.4g}", scores.mae), "mean absolute error");
    if (std::isfinite(scores.r2))
      figures += tile(text("{:.3f}", scores.r2), "R², where the mean gets 0");
  } else {
    figures = tile(text("{:.2f}%", 100 * scores.accuracy), part + " accuracy") +
              tile(text("{:.2f}%", 100 * majority_class_accuracy(job, scores)),
                   "by always guessing one class");
    if (const double area = roc_auc(scores); job.classes.size() == 2 && std::isfinite(area))
      figures += tile(text("{:.3f}", area), "area under the ROC curve");
  }
  return figures + tile(text("{:.1f} s", run.seconds), "in all") +
         tile(text("{:.0f}", run.examples_per_second), job.unit + " a second") +
         tile(std::to_string(run.parameters), "parameters");
}

std::string curves(const Job& job, const Run& run) {
  const std::size_t epochs = run.eval_losses.size();
  const std::string part = job.held_out ? "test" : "after each epoch";
  const bool classified = !job.classes.empty();
  std::vector<double> metrics = run.metrics;
  for (double& value : metrics) value *= classified ? 100 : 1;
  return line_chart("Loss", {{"training", "train", run.losses}, {part, "test", run.eval_losses}},
                    epochs, true) +
         line_chart(
             text("{} {}", job.held_out ? "Test" : "Training", classified ? "accuracy, %" : "RMSE"),
             {{part, "test", metrics}}, epochs, false) +
         line_chart("Learning rate", {{"rate", "train", run.rates}}, epochs, true);
}

}  // namespace

std::string report_page(const Job& job, const Run& run) {
  std::string notes;
  for (const std::string& note : run.notes) notes += text("<li>{}.</li>", escaped(note));
  return text(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Training report: {0}</title>
<style>{1}</style>
<h1>Training report: {0}</h1>
<p>Epochs: {2} · Seed: {3} · On {4} · Wick {5}</p>
<div class="tiles">{6}</div>
<h2>Data</h2>
<p>{7}</p>
<ul>{8}</ul>
<h2>Curves</h2>
<div class="charts">{9}</div>
{10}</html>
)",
              escaped(job.model), kStyle, run.eval_losses.size(), run.seed, escaped(run.machine),
              version(), tiles(job, run), escaped(run.data), notes, curves(job, run),
              findings(job, run.scores));
}

}  // namespace wick::cli
