#include "ui/widgets/banner.h"

#include <QAccessible>
#include <array>

#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"

namespace fusescope::ui {

Banner::Banner() : m_emblem(new QWidget), m_text(Label::wrapping({})) {
  m_action = makeButton({}, "small", [this] {
    const auto action = m_notice.action;
    if (m_notice.kind == Notice::Kind::Info) present({});  // an offer that has been taken
    action();
  });
  QToolButton* closer = makeToolButton(this, "Dismiss", "close", [this] { present({}); });
  closer->setIconSize({13, 13});

  QHBoxLayout* row = makeRow(this, {13, 7, 6, 7}, 9);
  row->addWidget(m_emblem);
  row->addWidget(m_text, 1);
  row->addWidget(m_action);
  row->addWidget(closer);

  m_timeout.setSingleShot(true);
  m_timeout.setInterval(std::chrono::seconds(12));
  connect(&m_timeout, &QTimer::timeout, this, [this] { present({}); });
  hide();
}

void Banner::present(const Notice& notice) {
  struct Look {
    const char* role;
    const char* icon;
    Tone tone;
  };
  constexpr std::array<Look, 4> looks{{{"notice-info", "info", Tone::Accent},
                                       {"notice-good", "success", Tone::Good},
                                       {"notice-warning", "warning", Tone::Warning},
                                       {"notice-danger", "error", Tone::Danger}}};
  m_notice = notice;
  m_timeout.stop();
  setVisible(!notice.text.isEmpty());
  if (notice.text.isEmpty()) return;

  const Look& look = looks[static_cast<std::size_t>(notice.kind)];
  setRole(this, look.role);
  replacePart(*layout(), m_emblem, makeEmblem(iconOf(look.icon, look.tone), 18));
  m_text->setText(notice.text.left(1400));
  m_action->setText(notice.actionText);
  m_action->setVisible(notice.action != nullptr);
  if (notice.kind == Notice::Kind::Done) m_timeout.start();

  QAccessibleAnnouncementEvent announcement(this, notice.text);
  QAccessible::updateAccessibility(&announcement);
}

}  // namespace fusescope::ui
