#include "ui/document/document.h"

#include "model/distinct.h"
#include "model/onnx_file.h"
#include "model/system/files.h"
#include "optimizer/aliases.h"
#include "optimizer/debug_folder.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/dimensions.h"
#include "profiler/settling.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

class Document::SwapState : public QUndoCommand {
 public:
  SwapState(Document& document, State other, const QString& description)
      : QUndoCommand(description), m_document(&document), m_other(std::move(other)) {}

  void redo() override { m_other = m_document->exchangeState(std::move(m_other)); }
  void undo() override { redo(); }  // a swap is its own inverse

 private:
  Document* m_document;
  State m_other;
};

Document::Document() {
  watch(m_reading, "Opening", "Cannot open");
  watch(m_editing, "Editing", "Cannot make this edit");
  watch(m_sampling, "Reading samples", "Cannot use the samples");
}

Document::State Document::stateOf(const Model& source, const State& before, const Recipe& recipe,
                                  const SampleChoice& choice, const std::stop_token& stop) {
  const Sample* sample = before.sample();
  State state{settleShapes(source, recipe, sample ? sample->inputs : std::vector<Tensor>()), before.model,
              before.diagram, before.cost};
  const bool isOtherModel = !before.diagram || state.recipe.edits != before.recipe.edits;
  if (isOtherModel) {
    state.model = state.recipe.edits == Edits{} ? source : applyEdits(source, state.recipe.edits);
    state.diagram = diagramOf(state.model);
    state.cost = costOf(state.model);
  }
  if (choice.sources.empty()) return state;
  try {
    std::vector<Sample> all = readSamples(choice.sources, state.model, state.recipe, stop);
    for (const Sample& each : all)
      resolveShapes(state.model, {}, each.inputs, state.recipe.shaping);  // refuses a misfit
    state.choice = {choice.sources, std::min(choice.current, all.size() - 1)};
    state.samples = std::make_shared<const std::vector<Sample>>(std::move(all));
  } catch (const Error& error) {
    if (!isOtherModel) throw;
    state.lostSamples = error;
  }
  return state;
}

void Document::open(const std::filesystem::path& file) { read(file, false); }

void Document::open(const samples::Sample& sample) {
  m_reading.start([sample](const Monitor&) { return samples::write(sample, cacheFolder() / "samples"); },
                  [this](const std::filesystem::path& file) { open(file); });
}

QString Document::stem() const { return fromPath(m_file.stem()); }

void Document::reload() { read(m_file, true); }

struct Document::Contents {
  Reading reading;
  Model source;
  State state;
  std::optional<Error> lostEdits;
};

/// The Reading's workspace has the Recipe and samples to keep, and the outline that they speak of.
Document::Contents Document::contentsOf(const std::filesystem::path& file, Reading reading,
                                        const std::stop_token& stop) {
  WorkspaceState& work = reading.workspace;
  work.model = file;
  if (isWorkspaceFile(file)) {
    OpenedWorkspace opened = openWorkspace(file);
    work = std::move(opened.state);
    reading.remarks = std::move(opened.remarks);
    reading.workspaceFile = std::filesystem::absolute(file).lexically_normal();
  }
  Contents contents{.source = readModel(work.model)};
  work.model = std::filesystem::absolute(work.model).lexically_normal();
  reading.remarks.append_range(carryOver(work, std::make_shared<const NodeOutline>(outlineOf(contents.source))));
  try {
    contents.state = stateOf(contents.source, {}, work.recipe, work.samples, stop);
  } catch (const Error& error) {
    Recipe unedited = work.recipe;
    unedited.edits = {};
    unedited.inputShapes = {};
    unedited.shaping = {};
    contents.state = stateOf(contents.source, {}, unedited, work.samples, stop);
    contents.lostEdits = error;
  }
  if (!reading.remarks.empty()) {  // their notice takes the place of any other
    for (const std::optional<Error>& lost : {contents.lostEdits, contents.state.lostSamples}) {
      if (lost) reading.remarks.push_back(formatted("left over: {}", lost->what()));
    }
  }
  contents.reading = std::move(reading);
  return contents;
}

void Document::read(const std::filesystem::path& file, bool keepRecipe) {
  Reading before{.isReload = keepRecipe, .outlineBefore = m_outline};
  if (keepRecipe) before.workspace = {.outline = m_outline, .recipe = recipe(), .samples = sampleChoice()};
  const auto work = [file, before](const Monitor& monitor) { return contentsOf(file, before, monitor.stop); };
  // A workspace is read only after closing, as it may be the one that is about to be saved.
  if (isOpen() && isWorkspaceFile(file)) emit closing();
  m_reading.start(work, [this, keepRecipe](Contents contents) {
    if (isOpen() && !keepRecipe && contents.reading.workspaceFile.empty()) emit closing();
    m_undoStack.clear();
    m_file = contents.reading.workspace.model;
    m_outline = contents.reading.workspace.outline;
    m_source = std::move(contents.source);
    select({});
    m_state = std::move(contents.state);
    followState();
    emit noticed({});
    if (!keepRecipe) emit opened();
    emit modelChanged();
    emit recipeChanged();
    if (m_state.lostSamples) report(*m_state.lostSamples, "The samples no longer apply", Notice::Kind::Warning);
    if (contents.lostEdits) report(*contents.lostEdits, "The edits no longer apply", Notice::Kind::Warning);
    emit wasRead(contents.reading);
  });
}

void Document::followState() {
  m_editing.cancel();
  m_sampling.cancel();
  m_recipeForRun = recipe();
  try {
    m_recipeForRun.inputShapes = sample() ? resolveShapes(model(), {}, sample()->inputs, recipe().shaping)
                                          : suggestShapes(model(), recipe().inputShapes, recipe().shaping);
  } catch (const Error&) {
    return;  // planning meets the same error, and reports it
  }
}

void Document::setRecipe(const Recipe& recipe, const QString& description) {
  change(recipe, m_state.choice, description);
}

void Document::editRecipe(const QString& description, const QString& failure,
                          const std::function<void(Recipe&)>& edit) {
  Recipe edited = recipe();
  try {
    edit(edited);
  } catch (const Error& error) {
    report(error, failure);
    return;
  }
  setRecipe(edited, description);
}

void Document::setCalibration(const Calibration& calibration) {
  m_state.recipe.precisions.calibration = m_recipeForRun.precisions.calibration = calibration;
  emit recipeChanged();
}

SampleSet Document::sampleSet() const {
  std::vector<std::vector<Tensor>> all;
  all.reserve(samples().size());
  for (const Sample& each : samples()) all.push_back(each.inputs);
  return SampleSet(std::move(all));
}

void Document::setSizes(const ShapeProfile& sizes, const QString& description) {
  editRecipe(description, "Cannot use these sizes",
             [&](Recipe& recipe) { recipe.inputShapes = shapesOf(model(), recipeForRun(), sizes); });
}

void Document::setSamples(const SampleChoice& choice) { change(recipe(), choice, "choosing a sample"); }

void Document::change(const Recipe& recipe, const SampleChoice& choice, const QString& description) {
  const Recipe& old = m_state.recipe;
  if (recipe == old && choice == m_state.choice) return;
  const bool mayEdit =
      recipe.edits != old.edits || recipe.shaping.open != old.shaping.open || !recipe.shaping.fixing.empty();
  const bool readsTheSame = choice.sources == m_state.choice.sources && recipe.images == old.images &&
                            recipe.inputShapes == old.inputShapes && recipe.shaping.format == old.shaping.format;
  if (!mayEdit && (choice.sources.empty() || readsTheSame)) {
    State state{recipe, m_state.model, m_state.diagram, m_state.cost, choice};
    if (!choice.sources.empty()) {
      state.samples = m_state.samples;
      state.choice.current = std::min(choice.current, samples().size() - 1);  // a run's folder may have held more
    }
    push(std::move(state), description);
    return;
  }
  (mayEdit ? m_editing : m_sampling)
      .start([source = m_source, before = m_state, recipe,
              choice](const Monitor& monitor) { return stateOf(source, before, recipe, choice, monitor.stop); },
             [this, description](State state) { push(std::move(state), description); });
}

void Document::push(State state, const QString& description) {
  m_undoStack.push(new SwapState(*this, std::move(state), description));
  if (m_state.lostSamples) report(*m_state.lostSamples, "The samples no longer apply", Notice::Kind::Warning);
}

void Document::openRecipe(const std::filesystem::path& file) {
  m_reading.start([file](const Monitor&) { return readRecipe(file); },
                  [this](Recipe recipe) {
                    if (const auto remark = confineDebugFolder(recipe))
                      report(badInput("{}", *remark), "The Recipe was changed", Notice::Kind::Warning);
                    setRecipe(recipe, "opening a Recipe");
                  });
}

void Document::importFile(const std::string& option, const std::filesystem::path& file) {
  m_reading.start(
      [setting = Setting{option, file.string()}, before = recipe(), model = m_source](const Monitor&) {
        Recipe recipe = before;
        std::vector<std::string> warnings = setOptions(recipe, {setting}, [&]() -> const Model& { return model; });
        return std::pair(std::move(recipe), std::move(warnings));
      },
      [this, option](const std::pair<Recipe, std::vector<std::string>>& read) {
        setRecipe(read.first, shown("reading a file for " + option));
        emit noticed({Notice::Kind::Warning, shown(joined(read.second, "\n", std::identity()))});
      });
}

Document::State Document::exchangeState(State state) {
  const bool isOtherModel = state.diagram != m_state.diagram;
  if (isOtherModel) select({});
  std::swap(state, m_state);
  followState();
  emit noticed({});
  if (isOtherModel) emit modelChanged();
  emit recipeChanged();
  return state;
}

void Document::select(Selection selection, const QObject* origin) {
  sortWithoutRepeats(selection.nodes);
  if (selection.item == none) selection.diagram = nullptr;
  m_selection = std::move(selection);
  emit selectionChanged(origin);
}

std::function<Job(const std::stop_token&)> Document::jobMaker() const {
  return [file = file(), source = source(), recipe = m_recipeForRun, inputs = inputs()](const std::stop_token& stop) {
    return makeJob(file, source, recipe, inputs, stop);
  };
}

void Document::watch(JobSlot& slot, const std::string& stage, const QString& failure) {
  m_activities.watch(slot, stage);
  connect(&slot, &JobSlot::failed, this, [this, failure](const Error& error) { report(error, failure); });
}

void Document::report(const Error& error, const QString& failure, Notice::Kind kind) {
  if (error.kind() == Error::Kind::Cancelled) return;
  Notice notice{.kind = kind, .text = failure + ": " + shown(error.what())};
  if (error.node()) {
    notice.actionText = "Show node";
    notice.action = [this, node = *error.node()] { select({.nodes = {node}}); };
  }
  emit noticed(notice);
}

}  // namespace fusescope::ui
