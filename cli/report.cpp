#include "report.hpp"

#include <wick/ops.hpp>
#include <wick/runtime.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"
#include "chart.hpp"
#include "classifier.hpp"
#include "png.hpp"

namespace wick::cli {
namespace {

constexpr std::size_t kMostMistakes = 24;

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
.pictures img { width: 100%; image-rendering: pixelated; border-radius: 6px; }
)";

struct Predictions {
  explicit Predictions(const Run& run) : labels(run.test.labels.to_vector<std::int64_t>()) {
    const auto [values, indices] = run.test_logits.softmax(1).max(1);
    classes = indices.to_vector<std::int64_t>();
    probabilities = values.to_vector<double>();
  }

  std::vector<std::int64_t> labels;
  std::vector<std::int64_t> classes;
  std::vector<double> probabilities;
};

std::string tile(const std::string& figure, const char* name) {
  return text("<div><b>{}</b><small>{}</small></div>", figure, name);
}

std::string curves(const Run& run) {
  const std::size_t epochs = run.test_losses.size();
  std::vector<double> percentages = run.test_accuracies;
  for (double& value : percentages) value *= 100;
  return line_chart("Loss", {{"training", "train", run.losses}, {"test", "test", run.test_losses}},
                    epochs, true) +
         line_chart("Test accuracy, %", {{"test", "test", percentages}}, epochs, false) +
         line_chart("Learning rate", {{"rate", "train", run.rates}}, epochs, true);
}

std::string confusion_matrix(const Run& run, const Predictions& predictions) {
  std::vector<std::vector<int>> counts(kClasses, std::vector<int>(kClasses));
  for (std::size_t i = 0; i < predictions.labels.size(); ++i)
    ++counts[predictions.labels[i]][predictions.classes[i]];
  std::string table = "<tr><td></td>";
  for (const std::string& name : run.class_names) table += text(R"(<th scope="col">{}</th>)", name);
  table += R"(<th scope="col">Recall</th></tr>)";
  for (std::size_t row = 0; row < counts.size(); ++row) {
    const double total = std::accumulate(counts[row].begin(), counts[row].end(), 0.0);
    table += text(R"(<tr><th scope="row">{}</th>)", run.class_names[row]);
    for (std::size_t column = 0; column < counts.size(); ++column) {
      // The square root keeps rare mistakes visible.
      const double share = counts[row][column] / std::max(total, 1.0);
      table += text(R"html(<td style="background: rgb({} / {:.2f})">{}</td>)html",
                    row == column ? "59 125 216" : "221 107 32",
                    row == column ? 0.45 * share : std::sqrt(share), counts[row][column]);
    }
    table += total > 0 ? text("<td>{:.1f}%</td></tr>\n", 100 * counts[row][row] / total)
                       : "<td>–</td></tr>\n";
  }
  return table;
}

std::string mistakes(const Run& run, const Predictions& predictions) {
  std::vector<std::int64_t> wrong;
  for (std::int64_t i = 0; i < std::ssize(predictions.labels); ++i) {
    if (predictions.labels[i] != predictions.classes[i]) wrong.push_back(i);
  }
  if (wrong.empty()) return "None.";
  std::ranges::stable_sort(wrong, std::greater(),
                           [&](std::int64_t i) { return predictions.probabilities[i]; });
  wrong.resize(std::min(wrong.size(), kMostMistakes));
  std::string figures;
  for (const std::int64_t i : wrong) {
    figures += text(
        R"(<figure><img src="{}" alt="Test picture {}"><figcaption><b>{}</b> {:.0f}%<br><small>labelled {}</small></figcaption></figure>)",
        png_data_url(run.test.pictures[i]), i, run.class_names[predictions.classes[i]],
        100 * predictions.probabilities[i], run.class_names[predictions.labels[i]]);
  }
  return figures;
}

}  // namespace

std::string report_page(const Run& run) {
  const Predictions predictions(run);
  const std::string tiles =
      tile(text("{:.2f}%", 100 * run.test_accuracies.back()), "test accuracy") +
      tile(text("{:.1f} s", run.seconds), "in all") +
      tile(text("{:.0f}", run.images_per_second), "images a second") +
      tile(std::to_string(run.parameters), "parameters");
  return text(R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Training report: {0}</title>
<style>{1}</style>
<h1>Training report: {0}</h1>
<p>Epochs: {2} · Seed: {3} · On {4} · Wick {5}</p>
<div class="tiles">{6}</div>
<h2>Curves</h2>
<div class="charts">{7}</div>
<h2>Confusion matrix</h2>
<p>A row for each label in the test set, and a column for each prediction.</p>
<div class="scroll"><table>{8}</table></div>
<h2>Misclassified pictures</h2>
<p>The mistakes that the model was most sure of.</p>
<div class="pictures">{9}</div>
</html>
)",
              run.model, kStyle, run.test_losses.size(), run.seed, run.machine, version(), tiles,
              curves(run), confusion_matrix(run, predictions), mistakes(run, predictions));
}

}  // namespace wick::cli
