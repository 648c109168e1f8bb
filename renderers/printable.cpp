#include "renderers/printable.h"

namespace fusescope {
namespace {

bool isUnprintable(char16_t code) {
  const bool isControl = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool steersText = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return isControl || steersText || code >= 0xfffe;
}

}  // namespace

QString shortened(const QString& text, int longest) {
  if (text.size() <= longest) return text;
  qsizetype head = longest / 3;
  qsizetype tail = text.size() - (longest - head - 1);
  if (text[head].isLowSurrogate()) --head;
  if (text[tail].isLowSurrogate()) ++tail;
  return text.first(head) + u'…' + text.sliced(tail);
}

QString printable(std::string_view text, int longest) {
  QString result = shortened(QString::fromUtf8(text), longest);
  for (QChar& character : result) {
    if (isUnprintable(character.unicode())) character = QChar::ReplacementCharacter;
  }
  return result;
}

std::string printableProse(std::string_view text, bool keepsLines) {
  QString result = QString::fromUtf8(text).replace("\r\n", "\n");
  for (QChar& character : result) {
    if (character == u'\n' || character == u'\t') {
      if (!keepsLines) character = u' ';
    } else if (isUnprintable(character.unicode())) {
      character = QChar::ReplacementCharacter;
    }
  }
  return result.toStdString();
}

}  // namespace fusescope
