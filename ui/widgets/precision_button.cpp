#include "ui/widgets/precision_button.h"

#include <QMenu>
#include <array>

#include "optimizer/precision/choices.h"
#include "ui/style/icons.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {

std::span<const Precision> offeredPrecisions() {
  using enum Precision;
  static constexpr std::array offered{Fp32, Fp16, Bf16, Int8, Int8Weights, Int4Weights};
  return offered;
}

QString helpOn(Precision precision) {
  switch (precision) {
    case Precision::Own: return "Whatever the file has";
    case Precision::Fp32: return "Single precision";
    case Precision::Int8Weights: return "Computes in floats, from weights of a quarter of the size";
    case Precision::Int4Weights: return "Computes in floats, from weights of about an eighth of the size";
    case Precision::Fp16: return "Three digits, and nothing past 65,504";
    case Precision::Bf16: return "Two digits, with the range of fp32";
    case Precision::Int8: return "Weights and activations in 8 bits";
  }
  return {};
}

ChoiceButton* makePrecisionButton(const QString& name, const std::optional<std::string>& current, const QString& unset,
                                  const PrecisionChosen& chosen) {
  Cell cell{.text = current ? unset : "Mixed", .tone = Tone::Muted};
  if (current && !current->empty()) cell = {.text = shown(*current), .icon = iconOf(precisionNamed(*current))};
  return new ChoiceButton(name, cell, [current, unset, chosen](QMenu& menu) {
    addMenuChoice(menu, unset, current && current->empty(), [chosen] { chosen({}); });
    menu.addSeparator();
    for (const Precision precision : offeredPrecisions()) {
      const std::string_view each = nameOf(precision);
      addMenuChoice(menu, shown(each), current == each, [chosen, each] {
        chosen(each);
      })->setToolTip(helpOn(precision));
    }
  });
}

}  // namespace fusescope::ui
