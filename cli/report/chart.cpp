#include "report/chart.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "format.hpp"

namespace wick::cli {
namespace {

constexpr std::size_t kMaxPoints = 200;
constexpr std::size_t kMaxDots = 30;
constexpr std::size_t kMaxScattered = 1000;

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

  [[nodiscard]] double tick(int i) const { return (std::round(first / step) + i) * step + 0.0; }
  double operator()(double value) const {
    return from + (to - from) * (value - first) / (ticks * step);
  }

  double from;
  double to;
  double step = 0;
  double first = 0;
  int ticks = 0;
};

/// Averages neighbouring values, which smooths a noisy loss and bounds the page's size.
std::vector<Point> downsampled(const std::vector<double>& values, std::size_t epochs) {
  const std::size_t count = std::min(values.size(), kMaxPoints);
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

std::string axes(const Scale& x, const Scale& y, const std::string& x_name) {
  std::string svg = text(R"(<text x="179" y="216" text-anchor="middle">{}</text>)", x_name);
  for (int i = 0; i <= x.ticks; ++i) {
    svg += text(R"(<text x="{:.1f}" y="201" text-anchor="middle">{:g}</text>)", x(x.tick(i)),
                x.tick(i));
  }
  for (int i = 0; i <= y.ticks; ++i) {
    svg += text(
        R"(<path class="grid" d="M48 {0:.1f}H310"/><text x="42" y="{0:.1f}" dy="4" text-anchor="end">{1:g}</text>)",
        y(y.tick(i)), y.tick(i));
  }
  return svg;
}

std::string figure(const std::string& title, const std::string& legend, const std::string& svg) {
  return text(
      R"(<figure><figcaption><b>{0}</b>{1}</figcaption><svg viewBox="0 0 320 220" role="img" aria-label="{0}">{2}</svg></figure>)",
      title, legend, svg);
}

}  // namespace

std::string line_chart(const std::string& title, const std::vector<Series>& series,
                       std::size_t epochs, bool from_zero) {
  double least = from_zero ? 0 : HUGE_VAL;
  double most = 0;
  for (const Series& line : series) {
    for (const Point& point : downsampled(line.values, epochs)) {
      least = std::min(least, point.y);
      most = std::max(most, point.y);
    }
  }
  const Scale x(0, static_cast<double>(epochs), 1, 48, 310);
  const Scale y(least, most, std::max(most / 200, 1e-9), 185, 10);

  std::string svg = axes(x, y, "epoch");
  std::string legend;
  for (const Series& line : series) {
    std::string path;
    for (const Point& point : downsampled(line.values, epochs)) {
      path += text("{:.1f},{:.1f} ", x(point.x), y(point.y));
      if (line.values.size() > kMaxDots) continue;
      svg += text(
          R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="3.5"><title>{:.4g}</title></circle>)",
          line.style, x(point.x), y(point.y), point.y);
    }
    svg += text(R"(<polyline class="{}" points="{}"/>)", line.style, path);
    if (series.size() > 1)
      legend += text(R"( <span class="{}">● {}</span>)", line.style, line.name);
  }
  return figure(title, legend, svg);
}

std::string scatter_chart(const std::string& title, const std::string& x_name,
                          const std::vector<Point>& points) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (const Point& point : points) {
    least = std::min({least, point.x, point.y});
    most = std::max({most, point.x, point.y});
  }
  const double smallest_step = std::max(std::max(-least, most) * 1e-5, 1e-300);
  const Scale x(least, most, smallest_step, 48, 310);
  const Scale y(least, most, smallest_step, 185, 10);
  std::string svg = axes(x, y, x_name) + R"(<path class="grid" d="M48 185L310 10"/>)";
  const std::size_t count = std::min(points.size(), kMaxScattered);
  for (std::size_t i = 0; i < count; ++i) {
    const Point& point = points[i * points.size() / count];
    svg += text(R"(<circle class="test" opacity=".5" cx="{:.1f}" cy="{:.1f}" r="2"/>)", x(point.x),
                y(point.y));
  }
  return figure(title, "", svg);
}

}  // namespace wick::cli
