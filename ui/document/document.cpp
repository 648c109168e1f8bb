#include "ui/document/document.h"

#include "model/files.h"
#include "model/onnx_file.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"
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
}

Document::State Document::stateOf(const Model& source, const Recipe& recipe) {
  Model model = recipe.edits == Edits{} ? source : applyEdits(source, recipe.edits);
  DiagramPtr diagram = diagramOf(model);
  const Cost cost = costOf(model);
  return {recipe, std::move(model), std::move(diagram), cost};
}

void Document::open(const std::filesystem::path& file) { read(file, false); }

void Document::open(const samples::Sample& sample) {
  m_reading.start([sample](const Monitor&) { return samples::write(sample, cacheFolder() / "samples"); },
                  [this](const std::filesystem::path& file) { open(file); });
}

void Document::reload() { read(m_file, true); }

void Document::read(const std::filesystem::path& file, bool keepRecipe) {
  struct Contents {
    std::filesystem::path file;
    Model source;
    State state;
    std::optional<Error> lostEdits;
  };
  const auto work = [file, recipe = keepRecipe ? recipe() : Recipe{}](const Monitor&) {
    Contents contents{.source = readModel(file)};
    contents.file = std::filesystem::absolute(file).lexically_normal();
    try {
      contents.state = stateOf(contents.source, recipe);
    } catch (const Error& error) {
      Recipe unedited = recipe;
      unedited.edits = {};
      unedited.inputShapes = {};
      contents.state = stateOf(contents.source, unedited);
      contents.lostEdits = error;
    }
    return contents;
  };
  m_reading.start(work, [this, keepRecipe](Contents contents) {
    m_editing.cancel();
    m_undoStack.clear();
    m_file = std::move(contents.file);
    m_source = std::move(contents.source);
    select({});
    m_state = std::move(contents.state);
    emit noticed({});
    if (!keepRecipe) emit opened();
    emit modelChanged();
    emit recipeChanged();
    if (contents.lostEdits) report(*contents.lostEdits, "The edits no longer apply", Notice::Kind::Warning);
  });
}

Recipe Document::recipeForRun() const {
  Recipe result = recipe();
  try {
    result.inputShapes = suggestShapes(model(), result.inputShapes);
  } catch (const Error&) {
    return recipe();  // planning meets the same error, and reports it
  }
  return result;
}

void Document::setRecipe(const Recipe& recipe, const QString& description) {
  if (recipe == m_state.recipe) return;
  const auto push = [this, description](State state) {
    m_undoStack.push(new SwapState(*this, std::move(state), description));
  };
  if (recipe.edits == m_state.recipe.edits) {
    push({recipe, m_state.model, m_state.diagram, m_state.cost});
  } else {
    m_editing.start([source = m_source, recipe](const Monitor&) { return stateOf(source, recipe); }, push);
  }
}

void Document::openRecipe(const std::filesystem::path& file) {
  m_reading.start([file](const Monitor&) { return readRecipe(file); },
                  [this](const Recipe& recipe) { setRecipe(recipe, "opening a Recipe"); });
}

Document::State Document::exchangeState(State state) {
  m_editing.cancel();
  const bool isOtherModel = state.diagram != m_state.diagram;
  if (isOtherModel) select({});
  std::swap(state, m_state);
  emit noticed({});
  if (isOtherModel) emit modelChanged();
  emit recipeChanged();
  return state;
}

void Document::select(Selection selection, const QObject* origin) {
  if (!std::ranges::is_sorted(selection.nodes)) std::ranges::sort(selection.nodes);
  selection.nodes.erase(std::ranges::unique(selection.nodes).begin(), selection.nodes.end());
  if (selection.item == none) selection.diagram = nullptr;
  m_selection = std::move(selection);
  emit selectionChanged(origin);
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
