#include "optimizer/rewrite/weight_cache.h"

#include <algorithm>

#include "model/content_hash.h"
#include "optimizer/rewrite/replacement.h"
#include "optimizer/rewrite/signatures.h"

namespace fusescope {
namespace {

/// Enough to switch a pattern off and on again, with an export in between.
constexpr int rewritesRemembered = 3;

bool isLarge(const Tensor* tensor) { return tensor && tensor->size() > rewriting::fewElements; }

}  // namespace

void WeightCache::begin(const Model& original) {
  if (std::exchange(m_original, original.graph) != original.graph) m_entries.clear();
  ++m_rewrites;
  m_named.clear();
  std::erase_if(m_entries,
                [&](const auto& entry) { return entry.second.lastWanted + rewritesRemembered < m_rewrites; });
}

std::string WeightCache::sourcesOf(const rewriting::Replacement& replacement) const {
  const rewriting::Scope& scope = *replacement.scope;
  std::string key;
  for (const Node* node : replacement.matched) {
    key += rewriting::signatureOf(*node).value_or(node->origins.empty() ? "" : node->origins[0].toString());
    for (const ValueId input : node->inputs) {
      key += '|';
      const Tensor* tensor = scope.constant(input);
      if (!tensor) continue;
      if (const auto made = m_named.find(scope.name(input)); made != m_named.end()) {
        key += formatted("#{}", made->second);
      } else {
        const bool isOriginal = isLarge(tensor) && scope.value(input).weight;
        key += isOriginal ? "'" + scope.name(input) : contentHash(rewriting::signatureOf(*tensor));
      }
    }
  }
  return key;
}

std::vector<int> WeightCache::share(std::string_view rule, rewriting::Replacement& replacement) {
  std::vector<int> serials(replacement.values.size());
  std::string sources;
  for (std::size_t slot = 0; slot < serials.size(); ++slot) {
    std::optional<Tensor>& weight = replacement.values[slot].weight;
    if (!weight || !isLarge(&*weight)) continue;
    if (sources.empty()) sources = sourcesOf(replacement);
    Entry& entry = m_entries[formatted("{} {} {} {}", rule, slot, weight->describe(), sources)];
    if (entry.serial == 0) entry = {*weight, ++m_serials};
    entry.lastWanted = m_rewrites;
    weight = entry.tensor;
    serials[slot] = entry.serial;
  }
  return serials;
}

void WeightCache::name(int serial, const std::string& name) {
  if (serial != 0) m_named[name] = serial;
}

}  // namespace fusescope
