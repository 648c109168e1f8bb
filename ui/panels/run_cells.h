#pragma once

#include "ui/document/journal.h"
#include "ui/widgets/table_model.h"

// The two tables of the Runs panel.

namespace fusescope::ui {

/// "▼ 31%" in blue or "▲ 4.2%" in orange, as on the graph; or "within noise".
Cell changeCell(const TimeChange& change);

std::vector<Column> runColumns();
/// A record is a place in the log.
TableModel::CellSource runCells(const Journal& journal);

std::vector<Column> groupColumns();
/// A record is a place among the groups.
TableModel::CellSource groupCells(const std::shared_ptr<const RunComparison>& comparison);

}  // namespace fusescope::ui
