#pragma once

#include "ui/document/colouring.h"
#include "ui/document/comparer.h"
#include "ui/document/exporter.h"
#include "ui/document/file_watch.h"
#include "ui/document/keeper.h"
#include "ui/document/lister.h"
#include "ui/document/prober.h"
#include "ui/document/ranker.h"
#include "ui/document/sweeper.h"
#include "ui/document/tuner.h"
#include "ui/document/weigher.h"

namespace fusescope::ui {

/// All that the window shows, and no widget. Each part follows those before it.
struct Workbench {
  Document document;
  Calibrator calibrator{document};
  Planner planner{document};
  Measurer measurer{document, calibrator, planner};
  Searcher searcher{document};
  Checker checker{document, calibrator, measurer, searcher};
  Journal journal{document, measurer};
  Keeper keeper{document, journal};
  DeviceComparer deviceComparer{document};
  Explainer explainer{document, measurer};
  Colouring colouring{document, planner, measurer, journal, deviceComparer, checker, explainer};
  Lister lister{document, planner};
  Ranker ranker{document};
  Weigher weigher{document};
  Sweeper sweeper{document};
  Tuner tuner{document};
  Prober prober{document};
  Comparer comparer{document};
  Exporter exporter{document, checker, searcher};
  FileWatch fileWatch{document};

  /// A selection speaks of the open model's nodes, also when it was made in the model that it is compared with.
  void select(Selection selection, const DiagramPtr& madeIn, const QObject* origin = nullptr) {
    const ComparedModelsPtr& compared = comparer.compared();
    if (compared && madeIn == compared->b.diagram) selection.nodes = compared->b.partnersOf(selection.nodes);
    document.select(std::move(selection), origin);
  }

  /// By their numbers in the explanation, which are the Plan's unless it is stale.
  void selectExplained(std::span<const int> clusters, const QObject* origin) {
    document.select(explainer.isStale() ? Selection{explainer.nodesOf(clusters)} : planner.selectionOf(clusters),
                    origin);
  }

  void select(const DiagramPtr& diagram, ItemId item, const QObject* origin = nullptr) {
    select(Selection::of(diagram, item), diagram, origin);
  }
};

}  // namespace fusescope::ui
