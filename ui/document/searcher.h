#pragma once

#include <QObject>
#include <memory>
#include <vector>

#include "profiler/search/search.h"
#include "ui/document/bulletin.h"
#include "ui/document/document.h"

namespace fusescope::ui {

/// Searches for the best mix of precisions, as `fusescope precision` does, and applies it.
class Searcher : public QObject {
  Q_OBJECT

 public:
  explicit Searcher(Document& document);

  /// For the next search. What it lowers to follows what the user last chose for nodes or for the model.
  [[nodiscard]] const SearchSettings& settings() const { return m_settings; }
  void setSettings(SearchSettings settings);

  /// `golden` is the reference's file, if there is one.
  void search(const std::filesystem::path& golden);
  /// The best trial so far is kept.
  void cancel() { m_searching.cancel(); }
  [[nodiscard]] bool isBusy() const { return m_searching.isBusy(); }

  /// Of the last search, as they come in.
  [[nodiscard]] const std::vector<SearchTrial>& trials() const { return m_trials; }
  /// Null until that has ended.
  [[nodiscard]] const std::shared_ptr<const SearchResult>& result() const { return m_result; }
  /// What that search was run with.
  [[nodiscard]] const SearchSettings& settingsUsed() const { return m_settingsUsed; }
  /// Gives the Recipe this trial's precisions, as one step of undo.
  void apply(std::size_t trial);
  /// The trial whose precisions the Recipe has, or `none`.
  [[nodiscard]] int applied() const;

 signals:
  void started();
  /// The trials, the result, or whether it is busy.
  void changed();
  void settingsChanged();

 private:
  void forget();
  void followChoices();
  [[nodiscard]] Recipe startingRecipe() const;
  void finish(std::shared_ptr<const SearchResult> result);

  Document* m_document;
  SearchSettings m_settings;
  SearchSettings m_settingsUsed;
  Layered m_choicesSeen;
  Recipe m_recipeAtStart;
  Precisions m_start;  ///< what the last search began with
  std::vector<SearchTrial> m_trials;
  std::shared_ptr<const SearchResult> m_result;
  Bulletin m_news;
  JobSlot m_searching;
};

}  // namespace fusescope::ui
