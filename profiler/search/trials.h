#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/stopwatch.h"
#include "profiler/precision_check.h"
#include "profiler/search/remedies.h"

namespace fusescope::search {

/// Runs, times and keeps the trials of one search.
class Trials {
 public:
  /// What is known of a trial beyond its SearchTrial.
  struct Details {
    std::vector<Remedy> remedies;  ///< those in effect
    PrecisionCheck check;
    bool lowersAnything = false;
    bool isCurrent = true;  ///< it was judged on the samples that the search now uses
  };

  /// It refers to all of these, and adds to the result's `trials` and `runs`.
  Trials(Worker& worker, const SearchRequest& request, const Monitor& monitor, const TrialReport& onTrial,
         SearchResult& result);

  /// Gives its number, which is an earlier one's if that had the same Recipe. ONNX Runtime runs it if it passes our
  /// strict run, or if there is no remedy, as those trials choose what the others build on.
  /// Throws Error::Kind::Cancelled if time is up and there is an answer.
  std::size_t run(Examiner& examiner, const Recipe& lowered, std::span<const Remedy> remedies,
                  const std::string& label);
  /// The trials so far can no longer be the answer, as later ones are judged on other samples.
  void startAgain();
  /// Notes that a trial has done worse on other samples.
  void refute(std::size_t number, const PrecisionCheck& check);

  /// Times these in turn with the model as it was, and gives the best by the goal.
  std::size_t bestOf(std::span<const std::size_t> finalists, const Examiner& examiner);
  /// The cheapest, by count, that meets the budget; if there is none, the closest.
  [[nodiscard]] std::optional<std::size_t> bestSoFar() const;

  [[nodiscard]] const Details& detailsOf(std::size_t number) const { return m_details.at(number); }
  /// It passes, and does so with something lowered.
  [[nodiscard]] bool isAnswer(std::size_t number) const;
  /// That of its remedies, by count.
  [[nodiscard]] double costOf(std::size_t number) const;

 private:
  std::vector<Timing> timeInTurn(std::span<const Recipe> recipes, const Examiner& examiner, double seconds);
  void announce(std::size_t number) const;

  Worker& m_worker;
  const SearchRequest& m_request;
  const Monitor& m_monitor;
  const TrialReport& m_onTrial;
  SearchResult& m_result;
  std::vector<Details> m_details;
  bool m_measuresLatency;
  Stopwatch m_watch;
};

}  // namespace fusescope::search
