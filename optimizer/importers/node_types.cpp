// The files that say which nodes are narrowed: modify_mixlist, keep_dtype and customize_dtypes.
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "optimizer/importers/names.h"
#include "optimizer/importers/option_file.h"
#include "optimizer/importers/precision.h"
#include "optimizer/input_options.h"
#include "optimizer/json_text.h"
#include "optimizer/option_values.h"
#include "optimizer/precision/retyping.h"
#include "optimizer/precision/rules.h"
#include "optimizer/rewrite/rewrite.h"

namespace fusescope::importing {
namespace {

constexpr auto listNames = std::to_array<std::string_view>({"white-list", "black-list", "gray-list"});
constexpr auto listMeanings = std::to_array<std::string_view>({"lower", "keep", "follow"});
constexpr auto listChanges = std::to_array<std::string_view>({"to-add", "to-remove"});

struct ListChange {
  std::string op;
  std::size_t list = 0;  ///< its place in `listNames`
  bool adds = false;
};

std::vector<ListChange> listChangesIn(const nlohmann::ordered_json& whole, const Import& import) {
  const auto malformed = [] { return badInput(R"(it is not of the form {{"black-list": {{"to-add": ["Exp"]}}}})"); };
  if (!whole.is_object()) throw malformed();
  std::vector<ListChange> changes;
  for (const auto& [name, entries] : whole.items()) {
    const std::size_t list = std::ranges::find(listNames, spelling::choiceFrom(name, listNames)) - listNames.begin();
    if (!entries.is_object()) throw malformed();
    for (const auto& [change, types] : entries.items()) {
      const bool adds = spelling::choiceFrom(change, listChanges) == listChanges[0];
      if (!types.is_array() && !types.is_null()) throw malformed();
      for (const auto& type : types) {
        if (!type.is_string()) throw malformed();
        for (std::string& op : operatorsFor(type.get<std::string>(), import))
          changes.push_back({std::move(op), list, adds});
      }
    }
  }
  return changes;
}

/// Whether the model has such a node, or gains one where a pattern is recognized, as with a layer norm written out.
bool hasAnyOf(const std::vector<std::string>& operators, const NodeNames& nodes, const Import& import) {
  const auto isIn = [&](const NodeNames& names) {
    return std::ranges::any_of(operators, [&](const std::string& op) { return names.hasOperator(op); });
  };
  return isIn(nodes) || isIn(NodeNames(rewrite(import.model(), withoutPrecision(import.recipe)).model));
}

/// Empty for the types of indices, masks and the like.
std::string_view precisionOfDtype(std::string_view dtype) {
  if (spelling::normalized(dtype) == "int4") return "int4-weights";
  switch (elementTypeFor(dtype)) {
    case ElementType::Float32: return "fp32";
    case ElementType::Float16: return "fp16";
    case ElementType::BFloat16: return "bf16";
    case ElementType::Int8:
    case ElementType::UInt8: return "int8";
    default: return {};
  }
}

/// "InputDtype:float16,int32,OutputDtype:float16". A node has one precision here: the first that the list gives.
std::string precisionOfDtypes(std::string_view dtypes, std::string_view subject, const Import& import) {
  std::vector<std::string_view> precisions;
  for (const std::string_view part : spelling::partsOf(dtypes, ',')) {
    const std::size_t colon = part.find(':');
    if (colon != std::string_view::npos) {
      const std::string key = spelling::normalized(part.substr(0, colon));
      if (key != "inputdtype" && key != "outputdtype")
        throw badInput("'{}' is neither InputDtype nor OutputDtype", part.substr(0, colon));
    }
    const std::string_view precision = precisionOfDtype(part.substr(colon + 1));
    if (!precision.empty()) precisions.push_back(precision);
  }
  if (precisions.empty()) {
    import.warn("'{}' is given no type that a node can be narrowed to, so it is ignored", subject);
    return {};
  }
  if (std::ranges::count(precisions, precisions[0]) != std::ssize(precisions))
    import.warn("'{}' is given several types; a node has one here, so it gets the first, {}", subject, precisions[0]);
  return std::string(precisions[0]);
}

}  // namespace

void modifyMixList(const Import& import) {
  Precisions& precisions = import.recipe.precisions;
  readText(import.file(), [&](std::string_view text) {
    std::vector<ListChange> changes = listChangesIn(parsedJson(text), import);
    std::ranges::stable_sort(changes, {}, &ListChange::adds);  // so that a type can leave one list for another
    std::map<std::string, std::size_t> added;
    for (const auto& [op, list, adds] : changes) {
      if (adds && added.emplace(op, list).first->second != list)
        throw badInput("{} is added to both the {} and the {}", op, listNames[added[op]], listNames[list]);
      const std::string_view current =
          precisions.mix.contains(op) ? std::string_view(precisions.mix[op]) : retyping::builtInListOf(op);
      if (adds || current == listMeanings[list]) {
        precisions.mix[op] = adds ? listMeanings[list] : "follow";
      } else if (current != "follow") {
        import.warn("{} is not on the {}, so it stays where it is", op, listNames[list]);
      }
    }
  });
  if (precisions.scope != "mixed") import.warn("the lists have no effect until the precision's scope is mixed");
}

void keepTypes(const Import& import) {
  Precisions& precisions = import.recipe.precisions;
  const NodeNames nodes(import.model());
  ChoicesByPath kept;
  const auto readLine = [&](std::string_view line) {
    if (const auto type = typeNamedBy(line)) {
      const std::vector<std::string> operators = operatorsFor(*type, import);
      if (!operators.empty() && !hasAnyOf(operators, nodes, import))
        throw badInput("the model has no node of type '{}'", *type);
      precisions.keptTypes.insert_range(operators);
    } else {
      for (const NodePath& path : nodes.require(line)) kept[path] = "own";
    }
  };
  readLines(import, readLine);
  adopt(precisions.keptNodes, kept, import);
}

void customizeTypes(const Import& import) {
  Layered& types = import.recipe.precisions.types;
  ChoicesByPath chosen;
  std::optional<NodeNames> nodes;
  const auto readLine = [&](std::string_view line) {
    if (line.starts_with('#')) return;
    const std::size_t start = spelling::normalized(line).rfind("inputdtype");
    std::string_view subject = spelling::trimmed(line.substr(0, start));
    if (start == std::string::npos || !subject.ends_with(':'))
      throw badInput("it is not of the form NODE::InputDtype:float16,OutputDtype:float16");
    subject = spelling::trimmed(subject.substr(0, subject.size() - (subject.ends_with("::") ? 2 : 1)));
    const std::string precision = precisionOfDtypes(line.substr(start), subject, import);
    if (precision.empty()) return;
    if (const auto type = typeNamedBy(subject)) {
      for (const std::string& op : operatorsFor(*type, import)) types.byType[op] = precision;
      return;
    }
    if (!nodes) nodes.emplace(import.model());
    for (const NodePath& path : nodes->require(subject)) chosen[path] = precision;
  };
  readLines(import, readLine);
  adopt(types.byNode, chosen, import);
}

}  // namespace fusescope::importing
