#pragma once

#include <QObject>
#include <cstdint>

#include "renderers/accuracy_overlay.h"
#include "ui/document/checker.h"
#include "ui/document/device_comparer.h"
#include "ui/document/explainer.h"
#include "ui/document/journal.h"

namespace fusescope::ui {

/// What the views are coloured by.
class Colouring : public QObject {
  Q_OBJECT

 public:
  enum class By : std::uint8_t {
    Operator,
    Time,
    Memory,
    Macs,
    Parameters,
    Bytes,
    Roof,
    Bound,
    Change,
    Devices,
    Precision,
    Error,
    AddedError,
    Headroom,
    File
  };
  /// In the order of By.
  static QStringList titles();

  Colouring(Document& document, Planner& planner, Measurer& measurer, Journal& journal, DeviceComparer& devices,
            Checker& checker, Explainer& explainer);

  [[nodiscard]] By by() const { return m_by; }
  /// Asks for the Plan or the measurement that the choice needs. For By::File, call import().
  void setBy(By by);
  /// As setBy(), but runs nothing: for a workspace that has just been opened.
  void restore(By by);
  /// Colours by a CSV file of nodes and values, or by a profile that ONNX Runtime wrote.
  void import(const std::filesystem::path& file);
  void importProfile(const std::filesystem::path& file);
  /// The first overflow is marked, whatever the colours show.
  [[nodiscard]] Overlay overlay() const;

 signals:
  void changed();

 private:
  [[nodiscard]] std::optional<Series> times() const;
  [[nodiscard]] Overlay lastRun() const;
  void findSparseNodes();
  [[nodiscard]] Overlay precisions() const;
  [[nodiscard]] Overlay accuracy(AccuracyFigure figure) const;
  [[nodiscard]] Overlay explained(Series (*series)(const Explanation&)) const;
  [[nodiscard]] Overlay colours() const;

  Document* m_document;
  Planner* m_planner;
  Measurer* m_measurer;
  Journal* m_journal;
  DeviceComparer* m_devices;
  Checker* m_checker;
  Explainer* m_explainer;
  bool m_choseAPrecision = false;
  By m_by = By::Operator;
  std::optional<Series> m_imported;
  std::vector<std::pair<NodePath, Mark>> m_sparse;
  JobSlot m_importing;
  JobSlot m_scanning;
};

}  // namespace fusescope::ui
