#include "renderers/diagram/labels.h"

#include <algorithm>

#include "model/numeric.h"
#include "model/units.h"
#include "renderers/printable.h"

namespace fusescope {
namespace {

constexpr int mostConstantLines = 3;
constexpr int mostElementsShown = 6;

/// The elements of a scalar or of a short list of integers, such as a shape. Empty for anything else.
QString elementsOf(const Tensor& tensor) {
  const bool isShortList =
      !isFloat(tensor.type()) && tensor.extents().size() == 1 && tensor.size() <= mostElementsShown;
  if (!isNumeric(tensor.type()) || (tensor.size() != 1 && !isShortList)) return {};
  try {
    const std::string text =
        isFloat(tensor.type())
            ? formatted("{:.4g}", tensor.toDoubles().front())
            : joined(tensor.toIntegers(), ", ", [](std::int64_t number) { return std::to_string(number); });
    return printable(tensor.extents().empty() ? text : "[" + text + "]");
  } catch (const Error&) {
    return {};  // its file is missing, which the model's problems report
  }
}

/// "weight" of "layer1.conv1.weight". Exporters' own names, such as "onnx::MatMul_731", tell nothing.
QString roleOf(const Value& value) {
  const std::string_view role = std::string_view(value.name).substr(value.name.find_last_of("./") + 1);
  const bool isWord = std::ranges::all_of(role, [](char c) { return c == '_' || std::isalpha(c & 0xff) != 0; });
  if (value.weight && isWord && !role.empty() && role.size() <= 14) return printable(role);
  if (value.name.ends_with("bias")) return QStringLiteral("bias");
  const Tensor* tensor = value.constant();
  return tensor && isFloat(tensor->type()) && tensor->size() > 1 ? QStringLiteral("weight") : QStringLiteral("const");
}

QString contentsOf(const Value& value) {
  const Tensor* tensor = value.constant();
  if (!tensor) return printable(value.type.toString());
  const QString elements = elementsOf(*tensor);
  return elements.isEmpty() ? dimensionsOf(tensor->extents()) : elements;
}

}  // namespace

QString shortValueName(QString name) {
  constexpr int longest = 24;
  constexpr QStringView suffix = u"_output_0";
  if (name.endsWith(suffix)) name.chop(suffix.size());
  while (name.startsWith(u'/') || (name.size() > longest && name.contains(u'/')))
    name.remove(0, name.indexOf(u'/') + 1);
  return name.isEmpty() ? QStringLiteral("(no name)") : shortened(name, longest);
}

QString dimensionsOf(const Extents& extents) {
  if (extents.empty()) return QStringLiteral("scalar");
  return printable(joined(extents, "×", [](std::int64_t extent) { return std::to_string(extent); }));
}

QStringList constantLines(std::span<const Value* const> constants) {
  QStringList contents;
  for (const Value* value : constants) contents += contentsOf(*value);
  const qsizetype count = contents.size();
  if (count >= mostConstantLines && contents.count(contents.front()) == count) {
    return {QString::number(count) + (constants.front()->weight ? " weights\t" : " consts\t") + contents.front()};
  }
  // One line more is no longer than saying that there is one more.
  const qsizetype shown = count <= mostConstantLines + 1 ? count : mostConstantLines;
  QStringList lines;
  for (qsizetype i = 0; i < shown; ++i) lines += roleOf(*constants[i]) + u'\t' + contents[i];
  if (shown < count) lines += QStringLiteral("and %1 more").arg(count - shown);
  return lines;
}

QString countsLine(std::int64_t macs, std::int64_t parameters) {
  std::string line = macs > 0 ? formatCount(static_cast<double>(macs)) + " MACs" : "";
  if (parameters > 0)
    line += (line.empty() ? "" : " · ") + formatCount(static_cast<double>(parameters)) +
            (parameters > 1 ? " params" : " param");
  return QString::fromStdString(line);
}

}  // namespace fusescope
