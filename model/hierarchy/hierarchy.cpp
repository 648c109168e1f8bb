#include "model/hierarchy/hierarchy.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "model/hierarchy/module_runs.h"
#include "model/hierarchy/repeats.h"

namespace fusescope {
namespace {

/// A graph without modules is searched for repeats from this size on; a module, only when it is too long to show.
constexpr int fewestToSearch = 24;
constexpr int longestStretch = 48;
constexpr int fewestInGlue = 12;

std::uint64_t mixedHash(std::uint64_t seed, std::uint64_t value) {
  return (seed ^ (value + (seed >> 29))) * 0x9e3779b97f4a7c15;
}

/// "layer." of "layer.11"
std::string_view stemOf(std::string_view title) { return title.substr(0, title.find_last_not_of("0123456789") + 1); }

/// "layer.0–11", or "stem – head"
std::string rangeTitle(const std::string& first, const std::string& last) {
  const std::size_t stem = stemOf(last).size();
  if (stem < last.size() && stemOf(first) == stemOf(last)) return first + "–" + last.substr(stem);
  return first + " – " + last;
}

class Grouper {
 public:
  Grouper(const std::vector<Member>& members, const Modules& modules, std::string_view noun)
      : m_members(members), m_modules(modules), m_noun(noun), m_placeOf(members.size()) {}

  Hierarchy group() && {
    m_parts.reserve(m_members.size() * 3 / 2);
    m_traits.reserve(m_parts.capacity());
    const auto all = std::views::iota(0, static_cast<int>(m_members.size())) | std::ranges::to<std::vector>();
    std::vector<int> top = partsByModule(all, 1);
    // A module around everything says nothing.
    if (top.size() == 1 && isBlock(top.front())) top = m_parts[top.front()].children;
    measureWidths();
    const bool hasModules = std::ranges::any_of(top, [&](int part) { return isBlock(part); });
    top = refined(std::move(top), hasModules ? Hierarchy::maxChildren : fewestToSearch);
    return {.parts = std::move(m_parts), .top = std::move(top)};
  }

 private:
  /// What is known of a part while grouping. Members are numbered by their place in the final order.
  struct Traits {
    Stretch places;
    std::uint64_t kind = 0;
    std::int64_t size = 0;
    std::string firstTitle;  ///< of a range of blocks
    std::string lastTitle;
  };

  [[nodiscard]] bool isBlock(int part) const { return m_parts[part].member == none; }

  int addLeaf(int member) {
    m_placeOf[member] = m_placed++;
    m_parts.push_back({.member = member});
    m_traits.push_back({{m_placed - 1, m_placed}, m_members[member].kind, m_members[member].size});
    return static_cast<int>(m_parts.size()) - 1;
  }

  int addBlock(std::span<const int> children, const std::string& title) {
    Traits traits{.places = {m_traits[children.front()].places.begin, m_traits[children.back()].places.end},
                  .firstTitle = title,
                  .lastTitle = title};
    for (const int child : children) {
      traits.kind = mixedHash(traits.kind, m_traits[child].kind);
      traits.size += m_traits[child].size;
    }
    m_parts.push_back({.children = {children.begin(), children.end()}, .title = title});
    m_traits.push_back(std::move(traits));
    return static_cast<int>(m_parts.size()) - 1;
  }

  /// A block that is named for the first and last of its children.
  int addRange(std::span<const int> children) {
    std::string first = m_traits[children.front()].firstTitle;
    std::string last = m_traits[children.back()].lastTitle;
    const bool isNamed = !first.empty() && !last.empty();
    const int block =
        addBlock(children, isNamed ? rangeTitle(first, last)
                                   : formatted("{} {}–{}", m_noun, m_traits[children.front()].places.begin + 1,
                                               m_traits[children.back()].places.end));
    m_traits[block].firstTitle = isNamed ? std::move(first) : "";
    m_traits[block].lastTitle = isNamed ? std::move(last) : "";
    return block;
  }

  std::vector<int> partsByModule(std::span<const int> chosen, int depth) {
    std::vector<int> parts;
    for (const ModuleRun& run : runsByModule(chosen, m_members, m_modules, depth)) {
      if (run.members.size() > 1) {
        parts.push_back(addModule(m_modules.all[run.module], partsByModule(run.members, depth + 1)));
        continue;
      }
      parts.push_back(addLeaf(run.members.front()));
      if (run.module != none) m_parts.back().title = m_modules.all[m_members[run.members.front()].module].title;
    }
    return parts;
  }

  int addModule(const Module& module, const std::vector<int>& children) {
    // A module that holds only another module stands for both.
    const int block = children.size() == 1 ? children.front() : addBlock(children, module.title);
    Hierarchy::Part& part = m_parts[block];
    m_traits[block].firstTitle = m_traits[block].lastTitle = part.title = module.title;
    part.name = module.name;
    part.type = module.type;
    return block;
  }

  void measureWidths() {
    std::vector<int> lastUse = m_placeOf;
    for (std::size_t member = 0; member < m_members.size(); ++member) {
      for (const int producer : m_members[member].producers) {
        lastUse[producer] = std::max(lastUse[producer], m_placeOf[member]);
      }
    }
    m_widths.assign(m_members.size() + 1, 0);
    for (std::size_t member = 0; member < m_members.size(); ++member) {
      ++m_widths[m_placeOf[member] + 1];
      --m_widths[lastUse[member] + 1];
    }
    std::partial_sum(m_widths.begin(), m_widths.end(), m_widths.begin());
  }

  [[nodiscard]] std::vector<int> widthsBefore(std::span<const int> parts) const {
    std::vector<int> widths;
    for (const int part : parts) widths.push_back(m_widths[m_traits[part].places.begin]);
    return widths;
  }

  /// Recurses once for each level of modules, and for repeats inside repeats, each at most half as long.
  std::vector<int> refined(std::vector<int> parts, int searchAbove) {
    if (std::ssize(parts) > searchAbove) parts = withPatternsAsBlocks(parts);
    for (const int part : parts) {
      if (!isBlock(part)) continue;
      std::vector<int> children = refined(m_parts[part].children, Hierarchy::maxChildren);
      if (children.size() == 1) {  // all are copies: the block itself is the repeat
        m_parts[part].repeats = m_parts[children.front()].repeats;
        children = m_parts[children.front()].children;
      }
      m_parts[part].children = std::move(children);
    }
    return inStretches(withGlueFolded(withCopiesTogether(parts)));
  }

  std::vector<int> withPatternsAsBlocks(std::span<const int> parts) {
    std::vector<std::uint64_t> tokens;
    for (const int part : parts) tokens.push_back(m_traits[part].kind);
    std::vector<int> grouped;
    int next = 0;
    for (const Stretch copy : findRepeats(tokens, widthsBefore(parts))) {
      grouped.insert(grouped.end(), parts.begin() + next, parts.begin() + copy.begin);
      grouped.push_back(addBlock(parts.subspan(copy.begin, copy.size()), formatted("Block {}", ++m_patternCount)));
      next = copy.end;
    }
    grouped.insert(grouped.end(), parts.begin() + next, parts.end());
    return grouped;
  }

  /// "layer.0" and "layer.1" can be copies; "query" and "key" are not, though they do the same.
  [[nodiscard]] bool areCopies(int a, int b) const {
    const Traits& one = m_traits[a];
    const Traits& other = m_traits[b];
    if (!isBlock(a) || !isBlock(b) || one.size != other.size) return false;
    // The first of several layers often has a few nodes more or less, which they all share.
    const bool isNear = one.size > 0 && std::abs(one.places.size() - other.places.size()) * 10 <= one.places.size();
    return (one.kind == other.kind || (isNear && !m_parts[a].name.empty())) && m_parts[a].title != m_parts[b].title &&
           stemOf(m_parts[a].title) == stemOf(m_parts[b].title);
  }

  std::vector<int> withCopiesTogether(std::span<const int> parts) {
    std::vector<int> grouped;
    while (!parts.empty()) {
      std::size_t count = 1;
      while (count < parts.size() && areCopies(parts[count - 1], parts[count])) ++count;
      if (count == 1) {
        grouped.push_back(parts.front());
      } else {
        const int repeat = addRange(inStretches(std::ranges::to<std::vector>(parts.first(count)), true));
        m_parts[repeat].repeats = static_cast<int>(count);
        m_parts[repeat].type = m_parts[parts.front()].type;
        grouped.push_back(repeat);
      }
      parts = parts.subspan(count);
    }
    return grouped;
  }

  /// Loose members between blocks, such as those that make an attention mask, can fill a screen and yet be a small
  /// share of the work. They get a block of their own.
  std::vector<int> withGlueFolded(const std::vector<int>& parts) {
    std::vector<int> grouped;
    for (const auto run : parts | std::views::chunk_by([&](int a, int b) { return !isBlock(a) && !isBlock(b); })) {
      const int whole = m_traits[parts.back()].places.end - m_traits[parts.front()].places.begin;
      if (std::ssize(run) >= fewestInGlue && std::ssize(run) * 4 <= whole) {
        grouped.push_back(addRange(inStretches(std::ranges::to<std::vector>(run))));
      } else {
        grouped.append_range(run);
      }
    }
    return grouped;
  }

  std::vector<int> inStretches(std::vector<int> parts, bool areCopies = false) {
    for (bool isFirstLevel = true; std::ssize(parts) > Hierarchy::maxChildren; isFirstLevel = false) {
      const std::vector<int> loose = std::exchange(parts, {});
      for (const Stretch stretch : cutAtNarrowPoints(widthsBefore(loose), longestStretch)) {
        const int block = addRange(std::span(loose).subspan(stretch.begin, stretch.size()));
        if (areCopies) {
          int& repeats = m_parts[block].repeats = 0;
          for (const int child : m_parts[block].children) repeats += isFirstLevel ? 1 : m_parts[child].repeats;
        }
        parts.push_back(block);
      }
    }
    return parts;
  }

  const std::vector<Member>& m_members;
  const Modules& m_modules;
  std::string_view m_noun;
  std::vector<Hierarchy::Part> m_parts;
  std::vector<Traits> m_traits;
  std::vector<int> m_placeOf;
  std::vector<int> m_widths;  ///< how many members' results are alive just before each place
  int m_placed = 0;
  int m_patternCount = 0;
};

}  // namespace

Hierarchy groupMembers(const std::vector<Member>& members, const Modules& modules, std::string_view noun) {
  return Grouper(members, modules, noun).group();
}

}  // namespace fusescope
