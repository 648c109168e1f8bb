#pragma once

#include <QObject>
#include <functional>

namespace fusescope::ui {

/// Brings a search's news to the UI thread. A JobSlot drops what a cancelled job gives, and of a search that is the
/// best so far. Here news counts until outdate(). Declare it before the slot whose work posts to it.
class Bulletin : public QObject {
 public:
  /// Stands for the search that was the latest when it was made. It can be copied to another thread.
  class Edition {
   public:
    /// Calls `delivery` on the UI thread, unless the search is outdated by then.
    void post(const std::function<void()>& delivery) const {
      QMetaObject::invokeMethod(m_bulletin, guarded(delivery), Qt::QueuedConnection);
    }
    /// Does nothing once the search is outdated.
    [[nodiscard]] std::function<void()> guarded(const std::function<void()>& action) const {
      return [*this, action] {
        if (m_number == m_bulletin->m_number) action();
      };
    }

   private:
    friend Bulletin;
    explicit Edition(Bulletin& bulletin) : m_bulletin(&bulletin), m_number(bulletin.m_number) {}

    Bulletin* m_bulletin;
    int m_number;
  };

  [[nodiscard]] Edition current() { return Edition(*this); }
  void outdate() { ++m_number; }

 private:
  int m_number = 0;
};

}  // namespace fusescope::ui
