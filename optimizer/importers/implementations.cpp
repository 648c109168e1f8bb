// How exactly operators are computed: op_select_implmode, optypelist_for_implmode and op_precision_mode.
#include <algorithm>
#include <array>
#include <ranges>

#include "model/near_names.h"
#include "optimizer/importers/names.h"
#include "optimizer/importers/option_file.h"
#include "optimizer/importers/precision.h"
#include "optimizer/input_options.h"
#include "optimizer/option_values.h"

namespace fusescope::importing {
namespace {

/// What is empty stays as it is.
struct Implementation {
  std::string_view name;
  std::string_view math;
  std::string_view sums;
};

constexpr auto implementations = std::to_array<Implementation>({
    {"high-performance", "fast", ""},
    {"super-performance", "fast", ""},
    {"high-precision", "exact", "wide"},
    {"keep-fp16", "", "narrow"},
    {"enable-float-32-execution", "", "wide"},
    {"support-out-of-bound-index", "", ""},  // indices are always checked
});

/// Null, with a warning, if we have nothing like it.
const Implementation* implementationNamed(std::string_view word, std::string_view subject, const Import& import) {
  const std::string name = spelling::normalized(word);
  const auto* found = std::ranges::find(implementations, name, &Implementation::name);
  if (found != implementations.end()) return found;
  const std::vector<std::string_view> names(std::from_range,
                                            implementations | std::views::transform(&Implementation::name));
  import.warn("'{}' for '{}' stands for no implementation of ours, so it is ignored{}", word, subject,
              suggestion(name, names));
  return nullptr;
}

void implementTypes(const std::vector<std::string>& operators, const Implementation& chosen, Precisions& precisions) {
  for (const std::string& op : operators) {
    if (!chosen.math.empty()) precisions.math.byType[op] = chosen.math;
    if (!chosen.sums.empty()) precisions.sums.byType[op] = chosen.sums;
  }
}

class ImplementationReader {
 public:
  explicit ImplementationReader(const Import& import) : m_import(import) {}

  void readLine(std::string_view line) {
    if (line.starts_with('#') || line.starts_with(';')) return;
    if (line.starts_with('[') && line.ends_with(']')) {
      const std::string section = spelling::normalized(line.substr(1, line.size() - 2));
      m_isByNode = section == "bynodename";
      if (!m_isByNode && section != "byoptype") throw badInput("{} is neither [ByOpType] nor [ByNodeName]", line);
      return;
    }
    const std::size_t equals = line.rfind('=');
    if (equals == 0 || equals >= line.size() - 1) throw badInput("it is not of the form NAME=high_performance");
    const std::string_view subject = spelling::trimmed(line.substr(0, equals));
    const std::string_view value = line.substr(equals + 1);
    const std::vector<std::string_view> words = spelling::partsOf(value.substr(0, value.find_first_of("#;")), ',');
    m_isByNode ? chooseForNode(subject, words) : chooseForType(subject, words);
  }

  void finish() const {
    adopt(m_import.recipe.precisions.math.byNode, m_math, m_import);
    adopt(m_import.recipe.precisions.sums.byNode, m_sums, m_import);
  }

 private:
  void chooseForType(std::string_view type, const std::vector<std::string_view>& words) const {
    const std::vector<std::string> operators = operatorsFor(type, m_import);
    if (operators.empty()) return;
    for (const std::string_view word : words) {
      if (const Implementation* chosen = implementationNamed(word, type, m_import))
        implementTypes(operators, *chosen, m_import.recipe.precisions);
    }
  }

  void chooseForNode(std::string_view name, const std::vector<std::string_view>& words) {
    if (!m_nodes) m_nodes.emplace(m_import.model());
    const std::vector<NodePath> paths = m_nodes->require(name);
    for (const std::string_view word : words) {
      const Implementation* chosen = implementationNamed(word, name, m_import);
      if (!chosen) continue;
      for (const NodePath& path : paths) {
        if (!chosen->math.empty()) m_math[path] = chosen->math;
        if (!chosen->sums.empty()) m_sums[path] = chosen->sums;
      }
    }
  }

  const Import& m_import;
  std::optional<NodeNames> m_nodes;
  bool m_isByNode = false;
  ChoicesByPath m_math;
  ChoicesByPath m_sums;
};

}  // namespace

void selectImplementations(const Import& import) {
  constexpr auto modes = std::to_array<std::string_view>(
      {"high-performance", "high-precision", "high-performance-for-all", "high-precision-for-all"});
  const std::string* given = import.valueOf("op_select_implmode");
  const std::string mode = given ? spelling::choiceFrom(*given, modes) : std::string(modes[0]);
  const Implementation& chosen = *implementationNamed(mode.substr(0, mode.find("-for-all")), {}, import);
  Precisions& precisions = import.recipe.precisions;
  if (const std::string* types = import.valueOf("optypelist_for_implmode")) {
    for (const std::string_view type : spelling::partsOf(*types, ','))
      implementTypes(operatorsFor(type, import), chosen, precisions);
    return;
  }
  precisions.math.all = chosen.math;
  if (!chosen.sums.empty()) precisions.sums.all = chosen.sums;
}

void readImplementations(const Import& import) {
  ImplementationReader reader(import);
  readLines(import, [&](std::string_view line) { reader.readLine(line); });
  reader.finish();
}

}  // namespace fusescope::importing
