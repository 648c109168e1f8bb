#include "renderers/search.h"

#include <QRegularExpression>
#include <algorithm>
#include <functional>

namespace fusescope {
namespace {

/// What is searched of one item.
struct Subject {
  const Diagram::Item& item;
  std::span<const Diagram::Signal* const> results;
};
using Term = std::function<bool(const Subject&)>;
using TextTest = std::function<bool(const QString&)>;

TextTest containing(const QString& word) {
  return [word](const QString& text) { return text.contains(word, Qt::CaseInsensitive); };
}

TextTest matching(const QString& pattern) {
  const QRegularExpression expression(pattern, QRegularExpression::CaseInsensitiveOption);
  if (!expression.isValid()) {
    throw badInput("'{}' is not a regular expression: {}", pattern.toStdString(),
                   expression.errorString().toStdString());
  }
  return [expression](const QString& text) { return expression.match(text).hasMatch(); };
}

Term inNames(TextTest test) {
  return [test = std::move(test)](const Subject& subject) {
    return test(subject.item.name) || (subject.item.isFoldable() && test(subject.item.title)) ||
           std::ranges::any_of(subject.results, [&](const auto* result) { return test(result->name); });
  };
}

Term inResults(std::function<bool(const Diagram::Signal&)> test) {
  return [test = std::move(test)](const Subject& subject) {
    return std::ranges::any_of(subject.results, [&](const auto* result) { return test(*result); });
  };
}

Term ofType(const QString& type) {
  return inResults([name = type.toLower().toStdString()](const Diagram::Signal& result) {
    return result.type != ElementType::Unknown && nameOf(result.type).starts_with(name);
  });
}

/// "64,56", "64x56" and "64×56" are axes side by side anywhere in a shape; brackets tie them to its ends.
Term ofShape(QString axes) {
  static const QRegularExpression separator(R"(\s*(?:,|×|(?<=[\d*])x(?=[\d*]))\s*)");
  const bool isFirst = axes.startsWith(u'[');
  const bool isLast = axes.endsWith(u']');
  QStringList patterns = axes.remove(u'[').remove(u']').trimmed().split(separator, Qt::SkipEmptyParts);
  for (QString& axis : patterns) axis = axis == u"*" ? R"([^,\]]+)" : QRegularExpression::escape(axis);
  const TextTest test =
      matching((isFirst ? R"(^\[)" : R"((?:^\[|, ))") + patterns.join(", ") + (isLast ? R"(\]$)" : R"([,\]])"));
  return inResults([test](const Diagram::Signal& result) { return test(result.shape); });
}

Term ofOperator(const QString& op) {
  const TextTest test = matching(QRegularExpression::wildcardToRegularExpression(op));
  return [test](const Subject& subject) {
    return subject.item.kind == Diagram::Kind::Operator && test(subject.item.title);
  };
}

Term anyOf(std::vector<Term> terms) {
  return [terms = std::move(terms)](const Subject& subject) {
    return std::ranges::any_of(terms, [&](const Term& term) { return term(subject); });
  };
}

Term inNamesOrTitle(const TextTest& test) {
  return anyOf({inNames(test), [test](const Subject& subject) { return test(subject.item.title); }});
}

Term termOf(const QString& word) {
  if (word.size() > 2 && word.startsWith(u'/') && word.endsWith(u'/'))
    return inNamesOrTitle(matching(word.sliced(1).chopped(1)));
  const QString key = word.first(word.indexOf(u':') + 1).toLower();
  const QString rest = word.sliced(key.size());
  if (key == u"re:") return inNamesOrTitle(matching(rest));
  if (key == u"op:") return ofOperator(rest);
  if (key == u"name:") return inNames(containing(rest));
  if (key == u"shape:") return ofShape(rest);
  if (key == u"type:") return ofType(rest);
  const Term isType =
      inResults([name = word.toLower().toStdString()](const auto& result) { return nameOf(result.type) == name; });
  return anyOf({inNamesOrTitle(containing(word)), ofShape(word), isType});
}

}  // namespace

std::vector<ItemId> search(const Diagram& diagram, const QString& query) {
  // A space after a comma, or inside brackets, does not end a word.
  static const QRegularExpression word(R"((?:\[[^\]]*\]|,\s*|\S)+)");
  std::vector<Term> terms;
  for (const QRegularExpressionMatch& match : word.globalMatch(query)) terms.push_back(termOf(match.captured()));
  if (terms.empty()) return {};

  std::vector<std::vector<const Diagram::Signal*>> results(diagram.items.size());
  for (const Diagram::Signal& signal : diagram.tensors) results[signal.producer].push_back(&signal);
  std::vector<ItemId> found;
  for (ItemId item = 1; item < std::ssize(diagram.items); ++item) {
    const Subject subject{diagram.items[item], results[item]};
    if (subject.item.kind == Diagram::Kind::Schedule) continue;
    if (std::ranges::all_of(terms, [&](const Term& term) { return term(subject); })) found.push_back(item);
  }
  return found;
}

}  // namespace fusescope
