#include "report/findings.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "format.hpp"
#include "report/chart.hpp"
#include "report/html.hpp"

namespace wick::cli {
namespace {

constexpr std::size_t kMaxInMatrix = 20;
constexpr std::size_t kMaxListed = 12;
constexpr std::size_t kMaxPictures = 24;

using Positions = std::vector<std::size_t>;

std::string section(const char* title, const std::string& lead, const std::string& body) {
  return text("<h2>{}</h2>\n<p>{}</p>\n{}\n", title, lead, body);
}

std::string table_row(const char* tag, std::initializer_list<std::string> cells) {
  std::string row = "<tr>";
  for (const std::string& cell : cells) row += text("<{0}>{1}</{0}>", tag, escaped(cell));
  return row + "</tr>\n";
}

std::string list_table(std::initializer_list<std::string> names, const std::string& rows) {
  if (rows.empty()) return "None.";
  return text(R"(<div class="scroll"><table class="list">{}{}</table></div>)",
              table_row("th", names), rows);
}

std::string percent(double part, double whole) {
  return whole > 0 ? text("{:.1f}%", 100 * part / whole) : "–";
}

/// Returns the `most` indices below `count` that have the largest positive weights.
Positions top_k(std::size_t count, std::size_t most,
                const std::function<double(std::size_t)>& weight) {
  Positions positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  std::erase_if(positions, [&](std::size_t i) { return !(weight(i) > 0); });
  std::ranges::stable_sort(positions, std::greater(), weight);
  positions.resize(std::min(positions.size(), most));
  return positions;
}

struct Confusion {
  Confusion(std::size_t classes, const Scores& scores) : labelled(classes), predicted(classes) {
    for (std::size_t i = 0; i < scores.targets.size(); ++i) {
      const auto label = static_cast<std::size_t>(scores.targets[i]);
      const auto prediction = static_cast<std::size_t>(scores.predictions[i]);
      ++counts[{label, prediction}];
      ++labelled[label];
      ++predicted[prediction];
    }
  }

  [[nodiscard]] double at(std::size_t label, std::size_t prediction) const {
    const auto found = counts.find({label, prediction});
    return found != counts.end() ? found->second : 0;
  }

  std::map<std::pair<std::size_t, std::size_t>, double> counts;
  std::vector<double> labelled;
  std::vector<double> predicted;
};

std::string matrix(const std::vector<std::string>& classes, const Confusion& confusion) {
  std::string table = "<tr><td></td>";
  for (const std::string& name : classes)
    table += text(R"(<th scope="col">{}</th>)", escaped(name));
  table += R"(<th scope="col">Recall</th></tr>)";
  std::string precisions;
  for (std::size_t row = 0; row < classes.size(); ++row) {
    table += text(R"(<tr><th scope="row">{}</th>)", escaped(classes[row]));
    for (std::size_t column = 0; column < classes.size(); ++column) {
      // The square root keeps rare mistakes visible.
      const double share = confusion.at(row, column) / std::max(confusion.labelled[row], 1.0);
      table += text(R"html(<td style="background: rgb({} / {:.2f})">{}</td>)html",
                    row == column ? "59 125 216" : "221 107 32",
                    row == column ? 0.45 * share : std::sqrt(share), confusion.at(row, column));
    }
    table += text("<td>{}</td></tr>\n", percent(confusion.at(row, row), confusion.labelled[row]));
    precisions += text("<td>{}</td>", percent(confusion.at(row, row), confusion.predicted[row]));
  }
  return section(
      "Confusion matrix", "A row for each label, and a column for each prediction.",
      text(
          R"(<div class="scroll{}"><table>{}<tr><th scope="row">Precision</th>{}</tr></table></div>)",
          classes.size() <= 4 ? " wide" : "", table, precisions));
}

/// Replaces the confusion matrix when there are too many classes to read one.
std::string worst_classes(const std::vector<std::string>& classes, const Confusion& confusion) {
  const auto missed = [&](std::size_t i) { return confusion.labelled[i] - confusion.at(i, i); };
  std::string worst;
  for (const std::size_t i : top_k(classes.size(), kMaxListed, missed)) {
    worst += table_row("td", {classes[i], text("{}", confusion.labelled[i]),
                              percent(confusion.at(i, i), confusion.labelled[i]),
                              percent(confusion.at(i, i), confusion.predicted[i])});
  }
  const std::vector pairs(confusion.counts.begin(), confusion.counts.end());
  const auto confused = [&](std::size_t i) {
    return pairs[i].first.first != pairs[i].first.second ? pairs[i].second : 0;
  };
  std::string commonest;
  for (const std::size_t i : top_k(pairs.size(), kMaxListed, confused)) {
    const auto [label, prediction] = pairs[i].first;
    commonest +=
        table_row("td", {classes[label], classes[prediction], text("{}", pairs[i].second)});
  }
  return section("Hardest classes",
                 text("Those of the {} that were missed most often.", classes.size()),
                 list_table({"Class", "Examples", "Recall", "Precision"}, worst)) +
         section("Commonest confusions", "The pairs of classes that were mixed up most often.",
                 list_table({"Labelled", "Predicted", "Times"}, commonest));
}

std::string mistakes(const Job& job, const Scores& scores) {
  const auto confidence = [&](std::size_t i) {
    return scores.targets[i] != scores.predictions[i] ? scores.probabilities[i] : 0;
  };
  const auto name = [&](double number) { return job.classes[static_cast<std::size_t>(number)]; };
  std::string figures;
  std::string rows;
  for (const std::size_t i : top_k(scores.targets.size(), kMaxPictures, confidence)) {
    const ExampleView view_example = job.view_example(static_cast<std::int64_t>(i));
    const std::string probability = text("{:.0f}%", 100 * scores.probabilities[i]);
    if (!view_example.picture.defined()) {
      rows += table_row("td", {view_example.caption, name(scores.targets[i]),
                               name(scores.predictions[i]), probability});
      continue;
    }
    figures += text(
        "<figure>{}<figcaption><b>{}</b> {}<br><small>labelled "
        "{}<br>{}</small></figcaption></figure>",
        thumbnail(view_example.picture, view_example.caption), escaped(name(scores.predictions[i])),
        probability, escaped(name(scores.targets[i])), escaped(view_example.caption));
  }
  return section("Mistakes", "Those that the model was most sure of.",
                 figures.empty() ? list_table({"Row", "Labelled", "Predicted", "Probability"}, rows)
                                 : text(R"(<div class="pictures">{}</div>)", figures));
}

std::string errors(const Job& job, const Scores& scores) {
  std::vector<Point> points;
  for (std::size_t i = 0; i < scores.targets.size(); ++i)
    points.push_back({scores.targets[i], scores.predictions[i]});
  const auto error = [&](std::size_t i) { return std::abs(points[i].y - points[i].x); };
  std::string rows;
  for (const std::size_t i : top_k(points.size(), kMaxListed, error)) {
    rows += table_row(
        "td", {job.view_example(static_cast<std::int64_t>(i)).caption, text("{:.6g}", points[i].x),
               text("{:.6g}", points[i].y), text("{:+.4g}", points[i].y - points[i].x)});
  }
  return section(
             "Predictions", "A point for each row. A perfect model's lie on the line.",
             text(R"(<div class="wide">{}</div>)", scatter_chart("Predicted", "actual", points))) +
         section("Largest errors", "The rows that the model was furthest from.",
                 list_table({"Row", "Actual", "Predicted", "Error"}, rows));
}

}  // namespace

std::string findings(const Job& job, const Scores& scores) {
  if (job.classes.empty()) return errors(job, scores);
  const Confusion confusion(job.classes.size(), scores);
  return (job.classes.size() <= kMaxInMatrix ? matrix : worst_classes)(job.classes, confusion) +
         mistakes(job, scores);
}

}  // namespace wick::cli
