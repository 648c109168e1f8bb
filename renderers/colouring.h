#pragma once

#include <QColor>
#include <optional>
#include <vector>

#include "renderers/overlay.h"
#include "renderers/precision_mix.h"
#include "renderers/scene.h"

namespace fusescope {

/// An Overlay worked out for each item of a Scene.
class Colouring {
 public:
  /// A Series, without its figures, and what they come to for each item.
  struct Totals {
    Series series;
    /// An item's own figures and its descendants': their sum, their mean or the worst, as the Series says.
    std::vector<std::optional<double>> sums;
    /// Of a node that shares a figure which another carries.
    std::vector<std::optional<double>> shared;

    /// Empty if the item carries no figure.
    [[nodiscard]] QString badge(ItemId item) const { return sums[item] ? series.format(*sums[item]) : QString(); }
  };

  Colouring(const Scene& scene, const Overlay& overlay);

  /// Absent when colouring by operator.
  [[nodiscard]] const std::optional<Totals>& heat() const { return m_heat; }
  [[nodiscard]] const std::optional<Totals>& aside() const { return m_aside; }
  [[nodiscard]] bool isStale() const { return m_isStale; }
  [[nodiscard]] HeatScale scale() const;
  /// The ends of the scale, which spans the cards that can be seen.
  [[nodiscard]] double low() const { return m_low; }
  [[nodiscard]] double high() const { return m_high; }
  /// From 0 to 1; absent for an item without a figure.
  [[nodiscard]] std::optional<double> levelOf(ItemId item) const;
  /// The scale's colour, kept by `least` from its pale end, for a patch that must show against the canvas.
  [[nodiscard]] QColor tintAt(double level, double least, const Theme& theme) const;
  /// The item's part of the whole or, for a difference, of the largest.
  [[nodiscard]] double shareOf(ItemId item) const;

  /// Null unless colouring by precision.
  [[nodiscard]] const PrecisionMix* mixOf(ItemId item) const { return m_mixes.empty() ? nullptr : &m_mixes[item]; }
  [[nodiscard]] bool showsFamilies() const { return !m_heat && m_mixes.empty(); }
  /// Of the item's chief precision; absent if it has none, or that is not what is coloured by.
  [[nodiscard]] std::optional<QColor> hueOf(ItemId item, const Theme& theme) const;
  [[nodiscard]] QColor hueOf(Precision precision, const Theme& theme) const;

  /// A block has the gravest mark in it.
  [[nodiscard]] Mark markOf(ItemId item) const { return m_marks[item]; }
  /// Those that can be seen, for the legend.
  [[nodiscard]] const std::vector<Mark>& marksShown() const { return m_marksShown; }
  [[nodiscard]] const std::vector<Family>& familiesShown() const { return m_familiesShown; }

 private:
  [[nodiscard]] bool isDifference() const;
  void placeMarks(const Diagram& diagram, const Overlay& overlay);
  void surveyCards(const Scene& scene);
  void spanPowersOfTen();

  std::optional<Totals> m_heat;
  std::optional<Totals> m_aside;
  std::vector<PrecisionMix> m_mixes;
  bool m_isStale = false;
  double m_low = 0;
  double m_high = 0;
  std::vector<Mark> m_marks;
  std::vector<Mark> m_marksShown;
  std::vector<Family> m_familiesShown;
};

QColor colorOf(Mark mark, const Theme& theme);
/// Such as "+" or "!", so that a mark does not rest on colour alone.
QString symbolOf(Mark mark);
/// "Added"
QString nameOf(Mark mark);

}  // namespace fusescope
