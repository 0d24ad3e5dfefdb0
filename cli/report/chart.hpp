#pragma once

#include <string>
#include <vector>

namespace wick::cli {

/// The values are spaced evenly over the epochs. Each is plotted at the end of its interval.
struct Series {
  std::string name;
  /// A CSS class of the report.
  std::string style;
  std::vector<double> values;
};

struct Point {
  double x;
  double y;
};

/// Draws the points on equal axes, with the diagonal y = x.
std::string scatter_chart(const std::string& title, const std::string& x_name,
                          const std::vector<Point>& points);

/// A line chart over `epochs`, as an HTML figure with inline SVG.
std::string line_chart(const std::string& title, const std::vector<Series>& series,
                       std::size_t epochs, bool from_zero);

}  // namespace wick::cli
