#pragma once

#include <QObject>
#include <QUndoStack>
#include <filesystem>

#include "optimizer/recipe.h"
#include "profiler/accuracy/sample_set.h"
#include "profiler/runs/workspace.h"
#include "profiler/samples.h"
#include "profiler/worker.h"
#include "resources/samples/samples.h"
#include "ui/document/activities.h"
#include "ui/document/notice.h"
#include "ui/document/selection.h"

namespace fusescope::ui {

/// What came with a model that has just been read.
struct Reading {
  bool isReload = false;
  std::filesystem::path workspaceFile;  ///< empty if the model itself was opened
  WorkspaceState workspace;             ///< what that file holds
  std::shared_ptr<const NodeOutline> outlineBefore;
  std::vector<std::string> remarks;  ///< on what no longer applies
};

/// The open model and what the user has chosen: its Recipe and samples, with undo, and the selection.
class Document : public QObject {
  Q_OBJECT

 public:
  Document();

  /// A model or a workspace. Reads on another thread. If that fails, what is open stays open.
  void open(const std::filesystem::path& file);
  /// Writes the sample to the cache first, as the worker reads models from files.
  void open(const samples::Sample& sample);
  /// Reads the file again, and keeps the Recipe, whose nodes are matched again.
  void reload();

  [[nodiscard]] bool isOpen() const { return m_source.graph != nullptr; }
  [[nodiscard]] const std::filesystem::path& file() const { return m_file; }
  /// The file's name without its extension, from which the names of exports start.
  [[nodiscard]] QString stem() const;
  /// What the file holds.
  [[nodiscard]] const Model& source() const { return m_source; }
  [[nodiscard]] const std::shared_ptr<const NodeOutline>& outline() const { return m_outline; }
  /// The source with the Recipe's edits, and its picture: the Original view.
  [[nodiscard]] const Model& model() const { return m_state.model; }
  [[nodiscard]] const DiagramPtr& diagram() const { return m_state.diagram; }
  [[nodiscard]] const Cost& cost() const { return m_state.cost; }

  [[nodiscard]] const Recipe& recipe() const { return m_state.recipe; }
  /// The Recipe with the sample's shapes, or else usual sizes for what it leaves open: what is planned, run and saved.
  [[nodiscard]] const Recipe& recipeForRun() const { return m_recipeForRun; }
  /// One step of undo. If the Recipe's edits do not suit the model, that is reported and nothing changes.
  void setRecipe(const Recipe& recipe, const QString& description);
  /// As setRecipe(), with what `edit` makes of the Recipe. If that throws, as when the Recipe names a node that the
  /// model lacks, the error is reported after `failure`.
  void editRecipe(const QString& description, const QString& failure, const std::function<void(Recipe&)>& edit);
  /// Becomes a part of the step of undo that called for it.
  void setCalibration(const Calibration& calibration);
  /// As setRecipe(), from a file.
  void openRecipe(const std::filesystem::path& file);
  /// As setRecipe(), with what another tool's option of this name makes of the file.
  void importFile(const std::string& option, const std::filesystem::path& file);
  /// As setRecipe(), with these sizes for the run.
  void setSizes(const ShapeProfile& sizes, const QString& description);

  [[nodiscard]] const SampleChoice& sampleChoice() const { return m_state.choice; }
  [[nodiscard]] const std::vector<Sample>& samples() const { return *m_state.samples; }
  [[nodiscard]] SampleSet sampleSet() const;
  /// Null, and empty, while inputs are generated.
  [[nodiscard]] const Sample* sample() const { return m_state.sample(); }
  [[nodiscard]] std::vector<Tensor> inputs() const { return sample() ? sample()->inputs : std::vector<Tensor>(); }
  /// Plans the run as it stands now. It holds copies, and so may be called on any thread.
  [[nodiscard]] std::function<Job(const std::stop_token&)> jobMaker() const;
  /// One step of undo. If the samples do not suit the model, that is reported and nothing changes.
  void setSamples(const SampleChoice& choice);
  /// setRecipe() and setSamples() in one step.
  void change(const Recipe& recipe, const SampleChoice& choice, const QString& description);
  [[nodiscard]] QUndoStack& undoStack() { return m_undoStack; }

  [[nodiscard]] const Selection& selection() const { return m_selection; }
  /// `origin` is passed on, so that the view in which the user picked need not follow.
  void select(Selection selection, const QObject* origin = nullptr);

  [[nodiscard]] Worker& worker() { return m_worker; }
  [[nodiscard]] Activities& activities() { return m_activities; }
  /// Shows the slot's progress and lets it be cancelled, and reports its errors after `failure`.
  void watch(JobSlot& slot, const std::string& stage, const QString& failure);
  /// Tells the user, with a link to the node at fault: "<failure>: <the error>".
  void report(const Error& error, const QString& failure, Notice::Kind kind = Notice::Kind::Error);

 signals:
  /// What is open is about to give way to another file.
  void closing();
  /// Another file is open. modelChanged and recipeChanged follow.
  void opened();
  /// By opening, reloading or an edit. recipeChanged follows.
  void modelChanged();
  /// Or the sample.
  void recipeChanged();
  /// After those, for opening and reloading.
  void wasRead(const fusescope::ui::Reading& reading);
  void selectionChanged(const QObject* origin);
  void noticed(const fusescope::ui::Notice& notice);

 private:
  /// A step of undo keeps the edited model with its Recipe, so that undoing never waits or fails.
  struct State {
    Recipe recipe;
    Model model;
    DiagramPtr diagram;
    Cost cost;
    SampleChoice choice;
    std::shared_ptr<const std::vector<Sample>> samples = std::make_shared<std::vector<Sample>>();
    std::optional<Error> lostSamples;  ///< why the samples of the state before do not suit this model

    [[nodiscard]] const Sample* sample() const { return samples->empty() ? nullptr : &samples->at(choice.current); }
  };
  class SwapState;
  struct Contents;

  /// What `before` has of the same model is kept.
  static State stateOf(const Model& source, const State& before, const Recipe& recipe, const SampleChoice& choice,
                       const std::stop_token& stop);

  static Contents contentsOf(const std::filesystem::path& file, Reading reading, const std::stop_token& stop);
  void push(State state, const QString& description);
  void followState();
  void read(const std::filesystem::path& file, bool keepRecipe);
  State exchangeState(State state);

  std::filesystem::path m_file;
  Model m_source;
  std::shared_ptr<const NodeOutline> m_outline;
  State m_state;
  Recipe m_recipeForRun;
  Selection m_selection;
  QUndoStack m_undoStack;
  Worker m_worker;
  Activities m_activities;
  JobSlot m_reading;
  JobSlot m_editing;
  JobSlot m_sampling;
};

}  // namespace fusescope::ui
