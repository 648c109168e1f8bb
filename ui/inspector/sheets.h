#pragma once

#include "ui/document/workbench.h"
#include "ui/widgets/sheet.h"

// What the inspector writes for each kind of thing.

namespace fusescope::ui {

/// A selection, and the sheet that is being written for it.
struct Subject {
  Sheet& sheet;
  Workbench& workbench;
  const Selection& selection;

  /// For a selection that has one.
  [[nodiscard]] const Diagram::Item& item() const { return selection.diagram->items[selection.item]; }
  /// A line that selects the item.
  void linkTo(const DiagramPtr& diagram, ItemId item, const Cell& cell) const;
};

/// With nothing selected: the model's size, inputs and outputs.
void writeOverview(const Subject& subject);
/// An input or an output.
void writeValue(const Subject& subject);
void writeNode(const Subject& subject, bool withDocumentation);
void writeCluster(const Subject& subject, int cluster);
/// What a pattern does, with its picture, and what it did here.
void writePattern(const Subject& subject);
/// Whether the two ends are fused, and why not.
void writeEdge(const Subject& subject);
/// A block, or several things.
void writeGroup(const Subject& subject);

/// The clusters that do the selection's work, with their time and memory.
void writeClustersOf(const Subject& subject);
/// A checkbox for each pattern that concerns the selection, which switches it there alone.
void writeFusionHere(const Subject& subject);
/// The choice of a precision for the selection, what it got and why, and its error.
void writePrecision(const Subject& subject);
/// The ways to carry this cluster on into those that read it.
void writeRemedies(const Subject& subject, int cluster);
void writeCost(const Subject& subject);
/// The way to the values of the selection's results, if it has any that can be got.
void writeProbeButton(const Subject& subject);
/// The model's inputs and outputs, each a line that calls `clicked`.
void writeInterface(Sheet& sheet, const Model& model, const std::function<void(ValueId value, bool isInput)>& clicked);

}  // namespace fusescope::ui
