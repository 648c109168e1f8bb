#include "renderers/pattern/pattern_picture.h"

#include <QRegularExpression>
#include <QTest>

#include "tests/support/registry.h"

namespace fusescope {

class PatternPictureTest : public QObject {
  Q_OBJECT

  static QString svgOf(const FusionSwitch& pattern) {
    return QString::fromStdString(toSvg(PatternPicture::of(pattern).drawing(300, Theme::light())));
  }

  /// The words of a part of an SVG file.
  static QString wordsIn(QString svg) { return svg.replace(QRegularExpression("<[^>]*>"), " ").simplified(); }

 private slots:
  void showsTheOperatorsOfBothSides() {
    const QString svg = svgOf(*findSwitch("batch-norm"));
    QVERIFY(svg.section(">After<", 0, 0).contains(">BatchNormalization<"));
    QVERIFY(svg.section(">After<", 1).contains(">Conv<") && !svg.section(">After<", 1).contains("BatchNormalization"));
  }

  void showsThatEveryPatternChangesSomething() {
    for (const FusionSwitch& pattern : fusionSwitches()) {
      const QString svg = svgOf(pattern).section(">Before<", 1);
      const QString before = svg.section(">After<", 0, 0);
      const QString after = svg.section(">After<", 1);
      // The rule between the halves is one more box on the second.
      const bool hasOtherBoxes = before.count("<rect") + 1 != after.count("<rect");
      QVERIFY2(hasOtherBoxes || wordsIn('<' + before + '>') != wordsIn('<' + after), std::string(pattern.name).c_str());
    }
  }
};

FUSESCOPE_TEST(PatternPictureTest)

}  // namespace fusescope

#include "pattern_picture_test.moc"
