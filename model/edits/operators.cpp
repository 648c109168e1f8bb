#include "model/edits/operators.h"

#include <set>

#include "model/analysis/operator_docs.h"
#include "model/inference.h"
#include "model/near_names.h"
#include "model/node_parts.h"

namespace fusescope {
namespace {

class OperatorMapper {
 public:
  OperatorMapper(Model model, const std::map<std::string, std::string>& operators) : m_model(std::move(model)) {
    for (const auto& [from, to] : operators) m_targets.try_emplace(from, to, attributesOf(to));
  }

  Model run() && {
    m_model.graph = mapped(*m_model.graph);
    for (const auto& [from, target] : m_targets) {
      if (m_seen.contains(from)) continue;
      const std::vector<std::string_view> names(m_seen.begin(), m_seen.end());
      throw badInput("the model has no operator '{}'{}", from, suggestion(from, names));
    }
    return inferTypes(std::move(m_model));
  }

 private:
  struct Standard {
    std::string op;
    std::set<std::string> attributes;
  };

  [[nodiscard]] std::set<std::string> attributesOf(const std::string& op) const {
    const std::optional<OperatorDocs> docs = operatorDocs(m_model, {.op = op});
    if (!docs || docs->sinceOpset > m_model.opset())
      throw badInput("'{}' is not a standard operator at the model's opset, {}", op, m_model.opset());
    std::set<std::string> names;
    for (const OperatorDocs::AttributeDocs& attribute : docs->attributes) names.insert(attribute.name);
    return names;
  }

  GraphPtr mapped(const Graph& original) {
    Graph graph = original;
    for (Node& node : graph.nodes) {
      const std::string fullName = qualifiedOpOf(node);
      m_seen.insert({node.op, fullName});
      const auto target = m_targets.find(m_targets.contains(fullName) ? fullName : node.op);
      if (target != m_targets.end()) convert(node, target->second);
      for (GraphPtr* body : allBodiesOf(node)) *body = mapped(**body);
    }
    return std::make_shared<const Graph>(std::move(graph));
  }

  void convert(Node& node, const Standard& standard) {
    std::erase_if(node.attributes, [&](const Attribute& attribute) {
      if (standard.attributes.contains(attribute.name)) return false;
      const Error note =
          node.error(formatted("its attribute '{}' is dropped, as {} has none", attribute.name, standard.op));
      m_model.problems.push_back({Problem::Severity::Warning, note.what(), note.node()});
      return true;
    });
    node.op = standard.op;
    node.domain.clear();
    node.function = nullptr;
    node.expansion = nullptr;
  }

  Model m_model;
  std::map<std::string, Standard> m_targets;
  std::set<std::string> m_seen;
};

}  // namespace

Model mapOperators(const Model& model, const std::map<std::string, std::string>& operators) {
  return OperatorMapper(model, operators).run();
}

}  // namespace fusescope
