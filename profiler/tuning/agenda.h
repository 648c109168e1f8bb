#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profiler/profile.h"
#include "profiler/tuning/sites.h"

namespace fusescope {

/// What has been tried of one knob.
struct KnobRecord {
  /// For each value, the time of the knob's clusters with it, over that with the value in force.
  std::map<std::string, double> ratios;
  std::set<std::string> faulty;  ///< values that gave wrong outputs, or did not run
  int misses = 0;                ///< candidates since its last gain

  bool operator==(const KnobRecord&) const = default;
};
using KnobRecords = std::map<std::string, KnobRecord, std::less<>>;

/// Which knobs a search may turn.
struct KnobScope {
  Tuning tuning;
  std::optional<std::set<NodePath>> nodes;     ///< a knob must be in a cluster with one of these; absent for any
  std::set<std::string, std::less<>> settled;  ///< keys that an earlier search has decided

  [[nodiscard]] bool allows(const Plan& plan, const KnobSite& site, const std::string& value) const;
};

/// Says which values to try next, and keeps what came of those before.
class KnobAgenda {
 public:
  KnobAgenda(KnobScope scope, KnobRecords records) : m_scope(std::move(scope)), m_records(std::move(records)) {}

  [[nodiscard]] const KnobScope& scope() const { return m_scope; }
  [[nodiscard]] const KnobRecords& records() const { return m_records; }
  [[nodiscard]] bool isFaulty(const std::string& key, const std::string& value) const;

  /// A new value for as many knobs as do not share a cluster; they then count as tried. Each cluster takes its knobs by
  /// kind, and the likeliest values of all before the others. Among equals, the hottest wins. Empty if none is left.
  KnobChoices take(const Profile& best);
  /// They are to be tried again.
  void giveBack(const KnobChoices& changes);
  void note(const KnobChoices& changes, double ratio);
  void noteFault(const std::string& key, const std::string& value);
  /// The value is now in force, in the place of `old`.
  void noteGain(const std::string& key, const std::string& value, const std::string& old);
  /// Gives another chance to what came close, as the choices round it have changed since.
  void goRoundAgain();

 private:
  /// Null if none is left.
  [[nodiscard]] const std::string* nextValueOf(const Plan& plan, const KnobSite& site) const;

  KnobScope m_scope;
  KnobRecords m_records;
};

}  // namespace fusescope
