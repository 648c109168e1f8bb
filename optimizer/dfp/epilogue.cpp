#include "optimizer/dfp/epilogue.h"

#include <algorithm>
#include <expected>
#include <map>
#include <set>

#include "model/kernel/traversal.h"
#include "optimizer/dfp/scaled_products.h"

namespace fusescope::dfp {
namespace {

using kernel::Expr;
using kernel::Index;

constexpr std::size_t longestEpilogue = 48;

/// Whether the address runs through 0, 1, ... `size` - 1 once each, like the digits of a number.
bool visitsEachOnce(const Index& address, const Extents& extents, std::int64_t size) {
  if (!address.isAffine() || address.constant() != 0 || elementCount(extents) != size) return false;
  std::vector<Index::Term> digits = address.terms();
  std::ranges::sort(digits, {}, &Index::Term::scale);
  std::int64_t place = 1;
  for (const Index::Term& digit : digits) {
    if (digit.scale != place) return false;
    place *= digit.size;
  }
  return place == size;
}

/// Grows a set of stages from a product, through readers in the order that they run.
class EpilogueSearch {
 public:
  EpilogueSearch(Draft& draft, StageId product) : m_draft(draft), m_product(product) {
    const kernel::Stage& stage = draft.stage(product);
    const Extents strides = denseStrides(stage.extents, stage.preferredOrder);
    const kernel::Point axes = kernel::axesOf(stage.extents);
    const Expr sum = kernel::load(product, sumIn(stage.body)->type, axes);
    take(product, {.value = withSum(stage.body, sum), .address = offsetOf(axes, strides)});
  }

  Epilogue run() {
    Obstacle obstacle;
    while (obstacle.reason.empty()) {
      const StageId last = m_members.rbegin()->first;
      if (m_draft.notes[last].isOutput) {
        if (m_waiting.empty()) break;
        obstacle = m_draft.obstacleOfOutput(last);
      } else if (const auto member = follow(*m_waiting.begin())) {
        take(m_waiting.extract(m_waiting.begin()).value(), *member);
      } else {
        obstacle = member.error();
      }
    }
    for (const StageId stage : m_best.stages) m_draft.recordJoin(epilogues, m_product, stage);
    if (!obstacle.reason.empty()) m_draft.recordRefusal(epilogues, m_best.stages.back(), obstacle);
    return m_best;
  }

 private:
  struct Member {
    Expr value;
    Index address;
  };

  void take(StageId id, const Member& member) {
    const bool othersAreUsedUp = m_waiting.empty();
    m_members.emplace(id, member);
    m_waiting.insert_range(m_draft.notes[id].readers);
    if (!othersAreUsedUp) return;
    m_best = {.value = member.value, .address = member.address};
    for (const auto& entry : m_members) m_best.stages.push_back(entry.first);
  }

  /// The reader as a member, or why it cannot be one.
  [[nodiscard]] std::expected<Member, Obstacle> follow(StageId id) const {
    const kernel::Stage& stage = m_draft.stage(id);
    const auto refuse = [&](std::string_view cause, Obstacle::Remedy remedy = Obstacle::Remedy::None) {
      const std::string reader = stage.node == none ? m_draft.label(id) : m_draft.graph.nodes[stage.node].label();
      return std::unexpected(m_draft.obstacleAfter(m_best.stages.back(), formatted("{} {}", reader, cause), remedy));
    };
    // The reader's own first stage, such as a widening, may be the last member.
    const bool isOwn = stage.node != none && m_draft.stage(m_best.stages.back()).node == stage.node;
    const std::string result = isOwn ? "its input" : m_draft.label(m_best.stages.back());
    bool isAskedHere = false;
    bool isAskedElsewhere = false;
    for (const StageId source : m_draft.sourcesOf(id)) {
      const bool isMember = m_members.contains(source);
      const auto barrier = isMember ? m_draft.barrier(epilogues, m_draft.stage(source).node, stage.node) : std::nullopt;
      if (barrier) return std::unexpected(*barrier);
      (isMember ? isAskedHere : isAskedElsewhere) |= m_draft.isJoinAsked(source);
    }
    if (stage.concatenation) return refuse(formatted("needs {} in memory", result));
    if (!m_draft.runsItsBody(id) || contains(stage.body, kernel::Op::Reduce)) {
      return refuse(formatted("needs many elements of {} at once", result));
    }
    if (m_draft.notes[id].kernel != none || (isAskedElsewhere && !isAskedHere)) {
      return refuse("is fused with its other input", isAskedHere ? Obstacle::Remedy::None : Obstacle::Remedy::Join);
    }
    if (m_members.size() == longestEpilogue) return refuse("would make the kernel too long");

    std::set<Index> addresses;
    const Expr value = replaceLoads(stage.body, [&](const Expr& load) {
      const auto source = m_members.find(load->stage);
      if (source == m_members.end()) return load;
      addresses.insert(at(source->second.address, load->indices));
      return at(source->second.value, load->indices);
    });
    const std::int64_t size = elementCount(m_draft.stage(m_product).extents);
    if (addresses.size() != 1 || !visitsEachOnce(*addresses.begin(), stage.extents, size)) {
      return refuse(formatted("does not read {} element by element", result));
    }
    return Member{value, *addresses.begin()};
  }

  Draft& m_draft;
  StageId m_product;
  std::map<StageId, Member> m_members;
  std::set<StageId> m_waiting;  ///< readers of members that are not members
  Epilogue m_best;
};

}  // namespace

Epilogue findEpilogue(Draft& draft, StageId product) { return EpilogueSearch(draft, product).run(); }

}  // namespace fusescope::dfp
