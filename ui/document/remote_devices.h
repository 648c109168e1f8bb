#pragma once

#include <QSettings>
#include <QStringList>
#include <string>
#include <vector>

namespace fusescope::ui {

/// The addresses of the machines that the user has added. They are remembered between starts.
class RemoteDevices {
 public:
  static std::vector<std::string> list() {
    std::vector<std::string> addresses;
    for (const QString& address : QSettings().value(key).toStringList()) addresses.push_back(address.toStdString());
    return addresses;
  }

  static void setListed(const std::string& address, bool isListed) {
    QStringList addresses = QSettings().value(key).toStringList();
    addresses.removeAll(QString::fromStdString(address));
    if (isListed) addresses.append(QString::fromStdString(address));
    QSettings().setValue(key, addresses);
  }

 private:
  static constexpr auto key = "devices/remote";
};

}  // namespace fusescope::ui
