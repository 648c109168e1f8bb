#pragma once

#include <QAbstractItemModel>
#include <vector>

#include "optimizer/fusion/switches.h"
#include "optimizer/options.h"
#include "ui/document/planner.h"
#include "ui/widgets/cell.h"

namespace fusescope::ui {

/// A checkable row for each fusion switch, under a heading that switches its whole kind. A switch's children are the
/// places where it was refused, and then those where it applied.
class FusionModel : public QAbstractItemModel {
 public:
  enum Field : std::uint8_t { Name, Applied, Refused, FieldCount };

  FusionModel(Document& document, Planner& planner, QObject* parent);

  /// Null unless the index is a child's.
  [[nodiscard]] const Decision* decisionAt(const QModelIndex& index) const;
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
    std::vector<std::string_view> switches;  ///< that its checkbox sets
    bool isHeading = false;
    std::vector<const Decision*> decisions;  ///< in m_plan
    int applied = 0;
    int refused = 0;
  };

  void addKind(FusionSwitch::Kind kind, const QString& title, const QString& description);
  void setPlan(PlanPtr plan);
  void repaintRows();
  [[nodiscard]] Qt::CheckState stateOf(const Row& row) const;
  [[nodiscard]] Cell cellOf(const Row& row, int column) const;
  [[nodiscard]] QString placeOf(const Decision& decision) const;

  Document* m_document;
  Planner* m_planner;
  PlanPtr m_plan;
  std::vector<Row> m_rows;
};

}  // namespace fusescope::ui
