#pragma once

#include "ui/document/checker.h"
#include "ui/widgets/table_model.h"

// The two tables of the Accuracy panel.

namespace fusescope::ui {

/// The records are the report's tensors.
std::vector<Column> tensorColumns();
TableModel::CellSource tensorCells(const AccuracyReportPtr& report, bool isStale);

/// An output as a whole, or some of its channels.
struct OutputRow {
  const OutputVerdict* output = nullptr;
  const ChannelGroup* channels = nullptr;
};
std::vector<OutputRow> outputRowsOf(const AccuracyReport& report);

/// The records are those of outputRowsOf().
std::vector<Column> outputColumns();
TableModel::CellSource outputCells(const AccuracyReportPtr& report, bool isStale);

/// The SQNR, the cosine and the top-k agreement, on two lines.
QString describeLikeness(const Difference& difference);

}  // namespace fusescope::ui
