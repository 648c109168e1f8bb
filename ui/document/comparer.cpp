#include "ui/document/comparer.h"

#include "model/onnx_file.h"

namespace fusescope::ui {
namespace {

void pairUp(ComparedModels& models) {
  using enum ModelDiff::Change;
  const auto pathOf = [](const ComparedModels::Side& side, NodeId node) {
    return side.model.graph->nodes[node].origins.front();
  };
  for (const ModelDiff::NodePair& pair : models.result.diff.nodes) {
    if (pair.change == Removed) {
      models.a.marks.marks.emplace_back(pathOf(models.a, pair.a), Mark::Removed);
    } else if (pair.change == Added) {
      models.b.marks.marks.emplace_back(pathOf(models.b, pair.b), Mark::Added);
    } else {
      const NodePath a = pathOf(models.a, pair.a);
      const NodePath b = pathOf(models.b, pair.b);
      models.a.partners[a] = b;
      models.b.partners[b] = a;
      if (pair.change == Same) continue;
      models.a.marks.marks.emplace_back(a, Mark::Changed);
      models.b.marks.marks.emplace_back(b, Mark::Changed);
    }
  }
}

}  // namespace

std::vector<NodePath> ComparedModels::Side::partnersOf(std::span<const NodePath> nodes) const {
  std::vector<NodePath> matches;
  for (const NodePath& node : nodes) {
    if (const auto found = partners.find(node); found != partners.end()) matches.push_back(found->second);
  }
  std::ranges::sort(matches);
  return matches;
}

Comparer::Comparer(Document& document) : m_document(&document) {
  document.watch(m_comparing, "Comparing", "Cannot compare");
  connect(&document, &Document::modelChanged, this, &Comparer::close);
}

void Comparer::compareWith(const std::filesystem::path& file) {
  Recipe recipe = m_document->recipe();
  const bool isEdited = recipe.edits != Edits{};  // it is the files that are compared
  if (isEdited) {
    recipe.inputShapes.clear();
    recipe.shaping = {};
  }
  const std::vector<Tensor> sample = isEdited ? std::vector<Tensor>() : m_document->inputs();
  const ComparedModels::Side open{m_document->file(), m_document->source(), isEdited ? nullptr : m_document->diagram()};
  m_comparing.start(
      [open, file, recipe, sample, &worker = m_document->worker()](const Monitor& monitor) -> ComparedModelsPtr {
        auto models = std::make_shared<ComparedModels>(open, ComparedModels::Side{file, readModel(file)});
        if (!models->a.diagram) models->a.diagram = diagramOf(models->a.model);
        models->b.diagram = diagramOf(models->b.model);
        models->result = compareModels(
            worker, {.a = {open.file, open.model}, .b = {file, models->b.model}, .recipe = recipe, .sample = sample},
            monitor);
        pairUp(*models);
        return models;
      },
      [this](ComparedModelsPtr models) {
        close();
        m_compared = std::move(models);
        emit changed();
      });
}

void Comparer::close() {
  m_comparing.cancel();
  if (!m_compared) return;
  if (m_document->selection().diagram == m_compared->b.diagram) m_document->select({});
  m_compared = nullptr;
  emit changed();
}

}  // namespace fusescope::ui
