#pragma once

#include <optional>

#include "renderers/charts/chart.h"

namespace fusescope {

/// The trials of a search, each with what it costs and how far it is off.
struct TrialPlot {
  enum class Cost : std::uint8_t { Milliseconds, Bytes, Nodes };

  struct Point {
    double cost = 0;   ///< one that is not finite is not known, and the point is left out
    double error = 0;  ///< one that is not finite is drawn above all others
    bool meetsBudget = false;
  };

  Cost cost = Cost::Bytes;
  std::vector<Point> points;
  QString errorTitle = "Error";
  std::optional<double> budget;
  int chosen = none;  ///< the point that is ringed
  QString chosenTitle = "Chosen";

  /// The points that no other beats in both cost and error, the cheapest first.
  [[nodiscard]] std::vector<int> front() const;
};

/// Error, on a logarithmic axis, against cost, with the budget and the Pareto front.
Chart trialChart(const TrialPlot& trials, QSizeF size, const Theme& theme);

}  // namespace fusescope
