#include "ui/window/device_box.h"

#include <QAbstractItemView>
#include <map>

#include "optimizer/remote_address.h"
#include "profiler/devices.h"
#include "ui/dialogs/device_dialog.h"
#include "ui/document/document.h"
#include "ui/document/remote_devices.h"
#include "ui/inspector/wording.h"
#include "ui/widgets/cell.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// A line of the box.
struct DeviceChoice {
  QString text;
  QString help;
  std::string backend;  ///< empty for the line that adds a device
  std::string which;    ///< a Vulkan device's number or a provider's name; empty for the usual one
  bool isMissing = false;
  std::string remote;

  /// For the closed box, which has no room for a device's name.
  [[nodiscard]] QString brief() const {
    if (!remote.empty())
      return shown(RemoteAddress::from(remote).host + (backend == "cpu"      ? ""
                                                       : backend == "vulkan" ? ": Vulkan"
                                                                             : ": ORT"));
    if (backend == "vulkan") return shown(which.empty() ? "Vulkan" : "Vulkan " + which);
    return which.empty() ? text : "ORT " + shown(which);
  }
};

QString helpFor(const DeviceInfo& device) {
  QString text = device.isSoftware ? wording::softwareDevice + QString('\n') : QString();
  for (const auto& [name, value] : device.properties) text += shown(formatted("\n{}: {}", name, value));
  return text.trimmed();
}

/// Keeps its lines up with the devices that were found, and its choice with the Recipe.
class DeviceBox : public QComboBox {
 public:
  explicit DeviceBox(Document& document) : m_document(&document) {
    setObjectName("Device");
    setAccessibleName("Device");
    setItemDelegate(new CellDelegate(this));
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(11);
    setMinimumWidth(96);  // it gives way where the tool bar is full
    connect(this, &QComboBox::activated, this, &DeviceBox::choose);
    connect(&document, &Document::recipeChanged, this, &DeviceBox::refill);
    connect(&document, &Document::opened, this, [this] { findDevices(m_findingHere, ""); }, Qt::SingleShotConnection);
    connect(&document, &Document::recipeChanged, this, &DeviceBox::findRemoteDevices);
    refill();
  }

  /// The remembered devices may have changed.
  void showPopup() override {
    refill();
    QComboBox::showPopup();
  }

 protected:
  void initStyleOption(QStyleOptionComboBox* option) const override {
    QComboBox::initStyleOption(option);
    if (currentIndex() >= 0 && currentIndex() < std::ssize(m_choices))
      option->currentText = m_choices[currentIndex()].brief();
    constexpr int frameAndArrow = 40;
    if (fontMetrics().horizontalAdvance(option->currentText) > width() - frameAndArrow)
      option->currentText.replace("ONNX Runtime", "ORT");
  }

 private:
  void findDevices(JobSlot& slot, const std::string& remote) {
    slot.start([remote](const Monitor& monitor) { return listDevices(remote, monitor); },
               [this, remote](DeviceList list) {
                 m_found[remote] = std::move(list);
                 refill();
               });
  }

  /// A machine is contacted only once it has been chosen.
  void findRemoteDevices() {
    const std::string& remote = m_document->recipe().running.remote;
    if (std::exchange(m_lastRemote, remote) != remote && !remote.empty() && !m_found.contains(remote))
      findDevices(m_findingThere, remote);
  }

  [[nodiscard]] DeviceList foundOn(const std::string& remote) const {
    return m_found.contains(remote) ? m_found.at(remote) : DeviceList();
  }

  /// Returns the place of the line that the Recipe means, if there is one.
  int addFound(const std::string& remote, const std::string& backend, const QString& wanted) {
    int chosen = none;
    for (const DeviceInfo& device : foundOn(remote).devices) {
      const bool isVulkan = backend == "vulkan";
      if (device.backend != backend || (!isVulkan && device.name == "CPU")) continue;
      const QString name = shown(device.name);
      const bool isMeant =
          isVulkan ? isMeantBy(device, wanted.toStdString()) : name.compare(wanted, Qt::CaseInsensitive) == 0;
      if (isMeant && chosen == none) chosen = static_cast<int>(m_choices.size());
      m_choices.push_back({(isVulkan ? "Vulkan: " : "ONNX Runtime: ") + shown(device.label()), helpFor(device), backend,
                           !isVulkan           ? device.name
                           : device.number > 0 ? std::to_string(device.number)
                                               : ""});
    }
    return chosen;
  }

  int addVulkan(const Running& running) {
    const std::size_t before = m_choices.size();
    if (const int chosen = addFound(running.remote, "vulkan", shown(running.device)); chosen != none) return chosen;
    const bool isMissing = m_found.contains(running.remote) && m_choices.size() == before;
    const QString text = isMissing                ? "Vulkan (not available)"
                         : running.device.empty() ? "Vulkan"
                                                  : "Vulkan: " + shown(running.device).left(40);
    QStringList problems;
    for (const std::string& problem : foundOn(running.remote).problems) {
      if (isMissing && problem.contains("Vulkan")) problems << sentence(problem) + '.';
    }
    m_choices.push_back({text, problems.join(' '), "vulkan", running.device, isMissing});
    return static_cast<int>(m_choices.size()) - 1;
  }

  int addOnnxRuntime(const Running& running) {
    const auto plain = static_cast<int>(m_choices.size());
    m_choices.push_back({"ONNX Runtime", "The graph that would be exported", "onnxruntime"});
    const QString provider = running.providers.empty() ? QString() : shown(running.providers[0]).section(':', 0, 0);
    return std::max(plain, addFound(running.remote, "onnxruntime", provider));
  }

  /// The lines of `running`'s machine. Returns the place of the one that it means.
  int addMachine(const Running& running) {
    const auto cpu = static_cast<int>(m_choices.size());
    m_choices.push_back({"CPU", "Our own code on the processor", "cpu"});
    const bool showsAll = running.remote.empty() || running.remote == m_document->recipe().running.remote;
    const int vulkan = showsAll ? addVulkan(running) : cpu;
    const int onnxRuntime = showsAll ? addOnnxRuntime(running) : cpu;
    for (DeviceChoice& choice : m_choices | std::views::drop(cpu)) {
      choice.remote = running.remote;
      if (!running.remote.empty()) choice.text = shown(running.remote) + " › " + choice.text;
    }
    return running.backend == "cpu" ? cpu : running.backend == "vulkan" ? vulkan : onnxRuntime;
  }

  void refill() {
    const Running& running = m_document->recipe().running;
    std::vector<std::string> machines{""};
    machines.append_range(RemoteDevices::list());
    if (!std::ranges::contains(machines, running.remote)) machines.push_back(running.remote);
    m_choices.clear();
    int chosen = 0;
    for (const std::string& remote : machines) {
      const int meant = addMachine(remote == running.remote ? running : Running{.remote = remote});
      if (remote == running.remote) chosen = meant;
    }
    m_choices.push_back({"Add Device…", "Another machine, through ssh"});
    clear();
    for (const DeviceChoice& choice : m_choices) {
      addItem(choice.text);
      setItemData(count() - 1, plainToolTip(choice.help), Qt::ToolTipRole);
    }
    setCurrentIndex(chosen);
    setToolTip(plainToolTip("The device: " + currentText()));
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + 24);
  }

  void choose(int place) {
    const DeviceChoice choice = m_choices.at(place);
    if (choice.isMissing || choice.backend.empty()) {
      if (choice.isMissing) emit m_document->noticed({Notice::Kind::Warning, choice.help});
      if (choice.backend.empty()) openDeviceDialog(window(), *m_document);
      refill();
      return;
    }
    Recipe recipe = m_document->recipe();
    if (std::exchange(recipe.running.remote, choice.remote) != choice.remote) recipe.running.device.clear();
    recipe.running.backend = choice.backend;
    recipe.running.providers.clear();
    if (choice.backend == "vulkan") recipe.running.device = choice.which;
    if (choice.backend == "onnxruntime" && !choice.which.empty()) recipe.running.providers = {choice.which};
    m_document->setRecipe(recipe, "changing the device");
  }

  Document* m_document;
  std::map<std::string, DeviceList> m_found;  ///< by address; "" for this machine
  std::string m_lastRemote;
  std::vector<DeviceChoice> m_choices;
  JobSlot m_findingHere;
  JobSlot m_findingThere;
};

}  // namespace

QComboBox* makeDeviceBox(Document& document) { return new DeviceBox(document); }

}  // namespace fusescope::ui
