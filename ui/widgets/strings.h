#pragma once

#include <QFile>
#include <QString>
#include <algorithm>
#include <filesystem>
#include <string_view>

#include "model/units.h"

namespace fusescope::ui {

/// Text from the core, or from a model, for showing. Bytes that are not UTF-8 become U+FFFD, and huge text is cut.
inline QString shown(std::string_view text) {
  constexpr std::size_t limit = 4000;
  return QString::fromUtf8(text.substr(0, limit)) + (text.size() > limit ? "…" : "");
}

inline QString shownBytes(std::int64_t bytes) { return shown(formatBytes(static_cast<double>(bytes))); }

/// For a menu or a button, which would take an ampersand for the mark of a key.
inline QString withoutMnemonics(QString text) { return text.replace('&', "&&"); }

/// With a capital, as the core's messages are written to follow a prefix.
inline QString sentence(std::string_view text) {
  QString result = shown(text);
  // A first word that holds more than letters is a name or a path, whose case matters.
  const QString word = result.section(' ', 0, 0);
  if (!word.isEmpty() && std::ranges::all_of(word, [](QChar c) { return c.isLetter(); }))
    result[0] = result[0].toUpper();
  return result;
}

/// As a sentence, but without the advice after its last colon if that is to give a flag of the command line.
inline QString warningInWindow(std::string_view text) {
  const std::size_t advice = text.rfind(": ");
  const bool namesFlag = advice != std::string_view::npos && text.substr(advice).contains(" --");
  return sentence(namesFlag ? text.substr(0, advice) : text) + '.';
}

/// Qt guesses whether a tool tip is markup. This one always shows `text` as it is.
inline QString plainToolTip(const QString& text) {
  if (text.isEmpty()) return {};
  return QString("<p style='white-space:%1'>%2</p>").arg(text.size() < 70 ? "pre" : "pre-wrap", text.toHtmlEscaped());
}

inline std::filesystem::path toPath(const QString& file) { return QFile(file).filesystemFileName(); }
inline QString fromPath(const std::filesystem::path& file) { return QFile(file).fileName(); }

}  // namespace fusescope::ui
