#pragma once

#include <QObject>
#include <deque>

#include "model/tensor_file.h"
#include "profiler/accuracy/examiner.h"
#include "profiler/export.h"
#include "renderers/drawing.h"
#include "renderers/export.h"
#include "renderers/report/report.h"
#include "ui/document/checker.h"

namespace fusescope::ui {

/// Writes files on another thread, and tells the user how it went.
class Exporter : public QObject {
  Q_OBJECT

 public:
  Exporter(Document& document, Checker& checker, Searcher& searcher);

  /// The optimized model, verified against the original. If a rewrite spoils it, the user can have that off,
  /// and if its precisions miss the budget, they can have them searched.
  void exportModel(const std::filesystem::path& file, const RewriteTrial& trial = {});
  /// As `fusescope build` does, for this processor.
  void exportLibrary(const std::filesystem::path& folder, const std::string& name, const Shipping& shipping);
  void exportPicture(const Picture& picture, const std::filesystem::path& file);
  void exportDrawing(const Drawing& drawing, const std::filesystem::path& file);
  /// `format` is the option `input-format`, for an image.
  void exportTensor(const NamedTensor& named, const std::filesystem::path& file, const std::string& format);
  /// Measures the gains of `job` first, if the format shows them.
  void exportReport(const Report& report, const Job& job, const std::filesystem::path& file);
  void exportTrace(const Profile& profile, const std::filesystem::path& file);
  /// For Polygraphy: the outputs of a strict run, or all its tensors.
  void saveOutputs(const Examination& examination, const std::filesystem::path& file, bool everyTensor);
  void saveSwitchFile(const std::filesystem::path& file);
  void saveRecipe(const std::filesystem::path& file);

 private:
  /// `write` returns what to add to "Wrote FILE".
  void write(const std::filesystem::path& file, std::function<std::string(const Monitor&)> write);
  void enqueue(std::function<Notice(const Monitor&)> work);
  void startNext();
  Notice noticeOfFault(const ExportFault& fault, const ExportRequest& request);

  Document* m_document;
  Checker* m_checker;
  Searcher* m_searcher;
  /// A second export waits for the first, which a new job in the slot would cancel.
  std::deque<std::function<Notice(const Monitor&)>> m_waiting;
  JobSlot m_writing;
};

}  // namespace fusescope::ui
