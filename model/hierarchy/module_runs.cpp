#include "model/hierarchy/module_runs.h"

#include <algorithm>
#include <queue>
#include <unordered_map>

namespace fusescope {
namespace {

/// Kahn's algorithm over whole modules. Members are numbered by their place among those chosen.
class RunSorter {
 public:
  RunSorter(std::span<const int> chosen, const std::vector<Member>& members, const Modules& modules, int depth)
      : m_chosen(chosen), m_waitingGroups(chosen.size()), m_done(chosen.size()) {
    std::unordered_map<int, int> groupOfModule;
    for (int place = 0; place < std::ssize(chosen); ++place) {
      const int module = modules.ancestorAt(members[chosen[place]].module, depth);
      const int fresh = static_cast<int>(m_groups.size());
      const int group = module == none ? fresh : groupOfModule.try_emplace(module, fresh).first->second;
      if (group == fresh) m_groups.push_back({.module = module});
      m_groups[group].places.push_back(place);
      m_groupOf.push_back(group);

      for (const int producer : members[chosen[place]].producers) {
        const auto from = std::ranges::lower_bound(chosen, producer) - chosen.begin();
        if (from >= place || chosen[from] != producer || m_groupOf[from] == group) continue;
        m_waitingGroups[from].push_back(group);
        ++m_groups[group].awaited;
      }
    }
  }

  std::vector<ModuleRun> sort() && {
    for (int group = 0; group < std::ssize(m_groups); ++group) {
      if (m_groups[group].awaited == 0) m_ready.push(group);
    }
    for (int earliest = 0; earliest < std::ssize(m_chosen);) {
      if (m_done[earliest]) {
        ++earliest;
      } else if (m_ready.empty()) {
        emit(earliest);  // modules wait on each other, but the earliest member never waits
      } else {
        const int group = m_ready.top();
        m_ready.pop();
        for (const int place : m_groups[group].places) emit(place);
      }
    }
    return std::move(m_runs);
  }

 private:
  struct Group {
    int module = none;
    std::vector<int> places;
    int awaited = 0;  ///< links from other groups' members that have not come yet
  };

  void emit(int place) {
    if (m_done[place]) return;
    m_done[place] = true;
    const int module = m_groups[m_groupOf[place]].module;
    if (module == none || m_runs.empty() || m_runs.back().module != module) m_runs.push_back({.module = module});
    m_runs.back().members.push_back(m_chosen[place]);
    for (const int group : m_waitingGroups[place]) {
      if (--m_groups[group].awaited == 0) m_ready.push(group);
    }
  }

  std::span<const int> m_chosen;
  std::vector<Group> m_groups;
  std::vector<int> m_groupOf;
  std::vector<std::vector<int>> m_waitingGroups;
  std::vector<bool> m_done;
  std::priority_queue<int, std::vector<int>, std::greater<>> m_ready;
  std::vector<ModuleRun> m_runs;
};

}  // namespace

std::vector<ModuleRun> runsByModule(std::span<const int> chosen, const std::vector<Member>& members,
                                    const Modules& modules, int depth) {
  return RunSorter(chosen, members, modules, depth).sort();
}

}  // namespace fusescope
