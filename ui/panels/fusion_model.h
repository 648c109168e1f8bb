#pragma once

#include <QAbstractItemModel>
#include <vector>

#include "optimizer/fusion/switches.h"
#include "optimizer/fusion/tally.h"
#include "ui/document/planner.h"
#include "ui/widgets/cell.h"

namespace fusescope::ui {

/// A checkable row for each fusion switch, under a heading that switches its whole kind. A switch's children are its
/// occurrences, each with a checkbox of its own, and then the places where it was refused.
class FusionModel : public QAbstractItemModel {
 public:
  enum Field : std::uint8_t { Name, Applied, Refused, FieldCount };

  FusionModel(Document& document, Planner& planner, QObject* parent);

  /// Null unless the index is a child's.
  [[nodiscard]] const Decision* decisionAt(const QModelIndex& index) const;
  /// Null unless the index is a switch's.
  [[nodiscard]] const FusionSwitch* switchAt(const QModelIndex& index) const;
  /// Whether a row has had a match or a choice since the model was opened. So has a heading, if any row under it has.
  [[nodiscard]] bool concernsModel(int row) const { return m_rows[row].concernsModel; }
  /// What a switch does, or what was decided at a place and why, in full.
  [[nodiscard]] QString explain(const QModelIndex& index) const;

  [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
  [[nodiscard]] QModelIndex parent(const QModelIndex& child) const override;
  [[nodiscard]] int rowCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] int columnCount(const QModelIndex& parent = {}) const override;
  [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;
  [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
  [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
  bool setData(const QModelIndex& index, const QVariant& value, int role) override;

 private:
  struct Row {
    QString title;
    QString description;
    std::vector<const FusionSwitch*> switches;  ///< that its checkbox sets
    bool isHeading = false;
    bool concernsModel = false;
    std::vector<const Decision*> decisions;  ///< in m_plan
    Tally tally;
  };

  void addKind(FusionSwitch::Kind kind, const QString& title, const QString& description);
  void setPlan(PlanPtr plan);
  void setDecisions(int place, std::vector<const Decision*> decisions);
  void repaintRows();
  [[nodiscard]] bool isTicked(const FusionSwitch& rule) const;
  [[nodiscard]] Qt::CheckState stateOf(const Row& row) const;
  [[nodiscard]] Cell nameOf(const Row& row) const;
  [[nodiscard]] Cell countOf(const Row& row, int column) const;
  void toggle(const Row& row, bool on);

  Document* m_document;
  Planner* m_planner;
  PlanPtr m_plan;
  std::vector<Row> m_rows;
};

}  // namespace fusescope::ui
