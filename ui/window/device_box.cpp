#include "ui/window/device_box.h"

#include <QAbstractItemView>

#include "profiler/devices.h"
#include "ui/document/document.h"
#include "ui/inspector/wording.h"
#include "ui/widgets/cell.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

/// A line of the box.
struct DeviceChoice {
  QString text;
  QString help;
  std::string backend;
  std::string which;  ///< a Vulkan device's number or a provider's name; empty for the usual one
  bool isMissing = false;

  /// For the closed box, which has no room for a device's name.
  [[nodiscard]] QString brief() const {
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
    connect(&document, &Document::opened, this, &DeviceBox::findDevices, Qt::SingleShotConnection);
    refill();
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
  void findDevices() {
    m_finding.start(listDevices, [this](DeviceList list) {
      m_found = std::move(list);
      refill();
    });
  }

  /// Returns the place of the line that the Recipe means, if there is one.
  int addFound(const std::string& backend, const QString& wanted) {
    int chosen = none;
    for (const DeviceInfo& device : m_found.value_or(DeviceList()).devices) {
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
    if (const int chosen = addFound("vulkan", shown(running.device)); chosen != none) return chosen;
    const bool isMissing = m_found && m_choices.size() == before;
    const QString text = isMissing                ? "Vulkan (not available)"
                         : running.device.empty() ? "Vulkan"
                                                  : "Vulkan: " + shown(running.device).left(40);
    QStringList problems;
    for (const std::string& problem : m_found.value_or(DeviceList()).problems) {
      if (isMissing && problem.contains("Vulkan")) problems << sentence(problem) + '.';
    }
    m_choices.push_back({text, problems.join(' '), "vulkan", running.device, isMissing});
    return static_cast<int>(m_choices.size()) - 1;
  }

  int addOnnxRuntime(const Running& running) {
    const auto plain = static_cast<int>(m_choices.size());
    m_choices.push_back({"ONNX Runtime", "The graph that would be exported", "onnxruntime"});
    const QString provider = running.providers.empty() ? QString() : shown(running.providers[0]).section(':', 0, 0);
    return std::max(plain, addFound("onnxruntime", provider));
  }

  void refill() {
    const Running& running = m_document->recipe().running;
    m_choices = {{"CPU", "Our own code on the processor", "cpu"}};
    const int vulkan = addVulkan(running);
    const int onnxRuntime = addOnnxRuntime(running);
    clear();
    for (const DeviceChoice& choice : m_choices) {
      addItem(choice.text);
      setItemData(count() - 1, plainToolTip(choice.help), Qt::ToolTipRole);
    }
    setCurrentIndex(running.backend == "cpu" ? 0 : running.backend == "vulkan" ? vulkan : onnxRuntime);
    setToolTip(plainToolTip("The device: " + currentText()));
    view()->setMinimumWidth(view()->sizeHintForColumn(0) + 24);
  }

  void choose(int place) {
    const DeviceChoice choice = m_choices.at(place);
    if (choice.isMissing) {
      emit m_document->noticed({Notice::Kind::Warning, choice.help});
      refill();
      return;
    }
    Recipe recipe = m_document->recipe();
    recipe.running.backend = choice.backend;
    recipe.running.providers.clear();
    if (choice.backend == "vulkan") recipe.running.device = choice.which;
    if (choice.backend == "onnxruntime" && !choice.which.empty()) recipe.running.providers = {choice.which};
    m_document->setRecipe(recipe, "changing the device");
  }

  Document* m_document;
  std::optional<DeviceList> m_found;
  std::vector<DeviceChoice> m_choices;
  JobSlot m_finding;
};

}  // namespace

QComboBox* makeDeviceBox(Document& document) { return new DeviceBox(document); }

}  // namespace fusescope::ui
