#pragma once

#include <string>
#include <vector>

namespace wick::cli {

/// Values spread evenly over the epochs, each at the end of its share.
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

/// Points on equal axes, with the line where x is y.
std::string scatter_chart(const std::string& title, const std::string& x_name,
                          const std::vector<Point>& points);

/// A line chart over `epochs`, as an HTML figure with inline SVG.
std::string line_chart(const std::string& title, const std::vector<Series>& series,
                       std::size_t epochs, bool from_zero);

}  // namespace wick::cli
