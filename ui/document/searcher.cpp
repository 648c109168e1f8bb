#include "ui/document/searcher.h"

#include "optimizer/precision/choices.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

Searcher::Searcher(Document& document) : m_document(&document) {
  document.watch(m_searching, "Searching", "The search failed");
  connect(&document, &Document::modelChanged, this, &Searcher::forget);
  connect(&document, &Document::recipeChanged, this, &Searcher::followChoices);
  connect(&m_searching, &JobSlot::busyChanged, this, &Searcher::changed);
}

void Searcher::setSettings(SearchSettings settings) {
  if (settings.fallback && !std::ranges::contains(fallbacksFrom(settings.to), *settings.fallback))
    settings.fallback.reset();
  m_settings = settings;
  emit settingsChanged();
}

void Searcher::forget() {
  m_news.outdate();
  m_trials.clear();
  m_result = nullptr;
  m_searching.cancel();
  emit changed();
}

void Searcher::followChoices() {
  const Layered& types = m_document->recipe().precisions.types;
  if (std::exchange(m_choicesSeen, types) == types) return;
  std::vector<std::string> names{types.all};
  names.append_range(types.byType | std::views::values);
  names.append_range(types.byNode | std::views::keys);
  const auto lowered = std::ranges::find_first_of(names, searchTargets(), {}, precisionNamed);
  if (lowered == names.end()) return;
  SearchSettings settings = m_settings;
  settings.to = precisionNamed(*lowered);
  setSettings(settings);
}

/// The user's choices stand in a search. Those that the last search made are not theirs, and a node that they have
/// lowered to the target is the very thing that they ask about.
Recipe Searcher::startingRecipe() const {
  Recipe recipe = m_document->recipeForRun();
  if (applied() != none) recipe.precisions = m_start;
  const std::string_view target = nameOf(m_settings.to);
  std::erase_if(recipe.precisions.types.byNode, [&](const auto& choice) { return choice.first == target; });
  std::erase_if(recipe.precisions.types.byType, [&](const auto& choice) { return choice.second == target; });
  return recipe;
}

void Searcher::search(const std::filesystem::path& golden) {
  if (isBusy()) return;
  const SearchRequest request{.source = m_document->file(),
                              .model = m_document->source(),
                              .recipe = startingRecipe(),
                              .samples = m_document->sampleSet(),
                              .golden = golden,
                              .settings = m_settings};
  forget();
  m_settingsUsed = m_settings;
  m_recipeAtStart = m_document->recipe();
  m_start = request.recipe.precisions;
  emit m_document->noticed({});
  emit started();
  m_searching.start([this, request, news = m_news.current(), &worker = m_document->worker()](const Monitor& monitor) {
    const auto onTrial = [&](const SearchTrial& trial) {
      news.post([this, trial] {
        m_trials.resize(std::max(m_trials.size(), trial.number + 1));
        m_trials[trial.number] = trial;
        emit changed();
      });
    };
    auto result = std::make_shared<const SearchResult>(searchPrecisions(worker, request, monitor, onTrial));
    news.post([this, result = std::move(result)] { finish(result); });
  });
}

void Searcher::finish(std::shared_ptr<const SearchResult> result) {
  m_result = std::move(result);
  m_trials = m_result->trials;
  Notice notice{m_result->isMet ? Notice::Kind::Done : Notice::Kind::Warning, sentence(m_result->describe()) + '.'};
  m_recipeAtStart.precisions.calibration = m_document->recipe().precisions.calibration;  // which is no edit
  if (m_result->isMet && m_document->recipe() == m_recipeAtStart) {
    apply(m_result->best.value_or(0));
  } else if (const std::optional<std::size_t> best = m_result->best) {
    notice.kind = m_result->isMet ? Notice::Kind::Info : Notice::Kind::Warning;
    notice.actionText = m_result->isMet ? "Apply it" : "Apply the closest";
    notice.action = m_news.current().guarded([this, best = *best] { apply(best); });
  }
  if (m_result->heldOut && !m_result->heldOut->passes()) {
    notice.kind = Notice::Kind::Warning;
    notice.text += " On the samples that it did not see, " + shown(m_result->heldOut->describe()) + '.';
  }
  emit m_document->noticed(notice);
  emit changed();
}

void Searcher::apply(std::size_t trial) {
  Recipe recipe = m_document->recipe();
  recipe.precisions = m_trials.at(trial).recipe.precisions;
  m_document->setRecipe(recipe, QString("applying trial %1").arg(trial + 1));
}

int Searcher::applied() const {
  const auto isApplied = [this](const SearchTrial& trial) {
    return trial.recipe.precisions == m_document->recipe().precisions;
  };
  if (m_result && m_result->best && isApplied(m_trials[*m_result->best])) return static_cast<int>(*m_result->best);
  const auto found = std::ranges::find_if(m_trials, isApplied);
  return found == m_trials.end() ? none : static_cast<int>(found - m_trials.begin());
}

}  // namespace fusescope::ui
