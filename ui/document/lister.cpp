#include "ui/document/lister.h"

namespace fusescope::ui {

Lister::Lister(Document& document, Planner& planner) : m_document(&document), m_planner(&planner) {
  document.activities().watch(m_listing, "Compiling");
  connect(&document, &Document::modelChanged, &m_listing, &JobSlot::cancel);
}

const Lister::Code* Lister::codeOf(int cluster) {
  if (m_plan != m_planner->plan()) m_known.clear();
  m_plan = m_planner->plan();
  if (const auto known = m_known.find(cluster); known != m_known.end()) return &known->second;
  // To cancel the call under way would end the worker, and lose all that it has compiled.
  if (m_listing.isBusy()) return nullptr;
  std::erase_if(m_known, [](const auto& known) { return !known.second.failure.empty(); });  // to try those again
  m_listing.start(
      [cluster, job = m_planner->job(), &worker = m_document->worker()](const Monitor& monitor) -> Code {
        try {
          return {worker.listings(job, {cluster}, monitor).at(0)};
        } catch (const Error& error) {
          return {.failure = error.what()};
        }
      },
      [this, cluster, plan = m_plan](Code code) {
        if (plan == m_plan) m_known[cluster] = std::move(code);
        emit changed();
      });
  return nullptr;
}

}  // namespace fusescope::ui
