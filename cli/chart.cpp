#include "chart.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.hpp"

namespace wick::cli {
namespace {

constexpr std::size_t kMostPoints = 200;
constexpr std::size_t kMostDots = 30;

/// Maps a range of values, widened to round ticks, to a range of pixels.
struct Scale {
  Scale(double least, double most, double smallest_step, double from, double to)
      : from(from), to(to) {
    const double rough = std::max((most - least) / 5, smallest_step);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step = power * 10;
    for (const double factor : {5, 2, 1}) step = power * factor >= rough ? power * factor : step;
    first = std::floor(least / step) * step;
    ticks = std::max(1, static_cast<int>(std::ceil((most - first) / step - 1e-9)));
  }

  [[nodiscard]] double tick(int i) const { return first + i * step; }
  double operator()(double value) const {
    return from + (to - from) * (value - first) / (ticks * step);
  }

  double from;
  double to;
  double step = 0;
  double first = 0;
  int ticks = 0;
};

struct Point {
  double epoch;
  double value;
};

/// Means of neighbours, which smooths a noisy loss and bounds the page's size.
std::vector<Point> thinned(const std::vector<double>& values, std::size_t epochs) {
  const std::size_t count = std::min(values.size(), kMostPoints);
  std::vector<Point> points;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t begin = values.size() * i / count;
    const std::size_t end = values.size() * (i + 1) / count;
    const double total = std::accumulate(values.data() + begin, values.data() + end, 0.0);
    points.push_back({static_cast<double>(end * epochs) / static_cast<double>(values.size()),
                      total / static_cast<double>(end - begin)});
  }
  return points;
}

}  // namespace

std::string line_chart(const std::string& title, const std::vector<Series>& series,
                       std::size_t epochs, bool from_zero) {
  double least = from_zero ? 0 : HUGE_VAL;
  double most = 0;
  for (const Series& line : series) {
    for (const Point& point : thinned(line.values, epochs)) {
      least = std::min(least, point.value);
      most = std::max(most, point.value);
    }
  }
  const Scale x(0, static_cast<double>(epochs), 1, 48, 310);
  const Scale y(least, most, std::max(most / 200, 1e-9), 185, 10);

  std::string svg = R"(<text x="179" y="216" text-anchor="middle">epoch</text>)";
  for (int i = 0; i <= x.ticks; ++i) {
    svg += text(R"(<text x="{:.1f}" y="201" text-anchor="middle">{:g}</text>)", x(x.tick(i)),
                x.tick(i));
  }
  for (int i = 0; i <= y.ticks; ++i) {
    svg += text(
        R"(<path class="grid" d="M48 {0:.1f}H310"/><text x="42" y="{0:.1f}" dy="4" text-anchor="end">{1:g}</text>)",
        y(y.tick(i)), y.tick(i));
  }
  std::string legend;
  for (const Series& line : series) {
    std::string path;
    for (const Point& point : thinned(line.values, epochs)) {
      path += text("{:.1f},{:.1f} ", x(point.epoch), y(point.value));
      if (line.values.size() > kMostDots) continue;
      svg += text(
          R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{:.4g}</title></circle>)",
          line.style, x(point.epoch), y(point.value), point.value);
    }
    svg += text(R"(<polyline class="{}" points="{}"/>)", line.style, path);
    if (series.size() > 1)
      legend += text(R"( <span class="{}">● {}</span>)", line.style, line.name);
  }
  return text(
      R"(<figure><figcaption><b>{0}</b>{1}</figcaption><svg viewBox="0 0 320 220" role="img" aria-label="{0}">{2}</svg></figure>)",
      title, legend, svg);
}

}  // namespace wick::cli
