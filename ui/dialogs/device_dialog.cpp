#include "ui/dialogs/device_dialog.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QLineEdit>

#include "model/units.h"
#include "optimizer/remote_address.h"
#include "profiler/remote/hosts.h"
#include "profiler/remote/installation.h"
#include "profiler/remote/worker_wanted.h"
#include "ui/document/document.h"
#include "ui/document/remote_devices.h"
#include "ui/widgets/controls.h"
#include "ui/widgets/label.h"
#include "ui/widgets/sheet.h"
#include "ui/widgets/strings.h"

namespace fusescope::ui {
namespace {

struct DeviceSurvey {
  std::string address;
  Machine machine;
  std::string fault;  ///< that a copy of our worker would mend
};

DeviceSurvey surveyDevice(const std::string& typed, bool copiesWorker, const Monitor& monitor) {
  const std::string address = RemoteAddress::from(typed).text();
  if (copiesWorker) remote::copyWorkerTo(address, monitor);
  try {
    return {address, surveyRemote(address, monitor.stop).machine};
  } catch (const remote::WorkerWanted& wanted) {
    if (!wanted.canBeCopied()) throw;
    if (copiesWorker) throw badInput("{}; build one there, with `./dev worker`", wanted.fault());
    return {.address = address, .fault = wanted.fault()};
  }
}

class DeviceDialog : public QDialog {
 public:
  DeviceDialog(QWidget* parent, Document& document) : QDialog(parent), m_document(&document) {
    setWindowTitle("Add Device");
    setAttribute(Qt::WA_DeleteOnClose);
    setFixedWidth(520);
    m_address->setPlaceholderText("user@host:port");
    m_address->setFixedWidth(394);
    m_status->setObjectName("problem");

    auto* sheet = new Sheet;
    sheet->heading(iconOf("computer"), "Remote device",
                   "Profiles, tunes and searches on another machine, through your own ssh. That must log in without "
                   "asking, as with a key.");
    sheet->section("Machine", 12);
    sheet->fact("Address", m_address);
    sheet->add(m_status);
    listKnown(*sheet);

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    m_go = buttons->button(QDialogButtonBox::Ok);
    stackOnFooter(this, sheet, {18, 12, 18, 12})->addWidget(buttons);

    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(buttons, &QDialogButtonBox::accepted, this, &DeviceDialog::contact);
    connect(m_address, &QLineEdit::textChanged, this, [this] {
      m_contacting.cancel();
      say({}, Tone::Muted);
    });
    connect(&m_contacting, &JobSlot::failed, this,
            [this](const Error& error) { say(sentence(error.what()).left(600) + '.', Tone::Danger); });
    connect(&m_contacting, &JobSlot::progressed, this, [this](const Progress& progress) {
      const double share = static_cast<double>(progress.done) / static_cast<double>(std::max(progress.total, 1UZ));
      m_status->setText(shown(formatted("{}… {}", progress.stage, formatPercent(share))));
    });
    say({}, Tone::Muted);
  }

 private:
  static void listKnown(Sheet& sheet) {
    const std::vector<std::string> known = RemoteDevices::list();
    if (!known.empty()) sheet.section("In the device menu");
    for (const std::string& address : known) {
      QPushButton* forget = makeButton("Forget", "small", [address] { RemoteDevices::setListed(address, false); });
      forget->setAutoDefault(false);
      connect(forget, &QPushButton::clicked, forget, [forget] { forget->setEnabled(false); });
      sheet.control({.text = shown(address)}, forget);
    }
  }

  void say(const QString& text, Tone tone, bool offersCopy = false) {
    m_offersCopy = offersCopy;
    m_status->setText(text);
    m_status->setTone(tone);
    m_status->setVisible(!text.isEmpty());
    m_go->setText(offersCopy ? "Copy the Worker" : "Connect");
    m_go->setEnabled(!m_address->text().trimmed().isEmpty());
    layout()->activate();
    resize(width(), layout()->totalHeightForWidth(width()));
  }

  void contact() {
    m_contacting.start([typed = m_address->text().toStdString(),
                        copies = m_offersCopy](const Monitor& monitor) { return surveyDevice(typed, copies, monitor); },
                       [this](const DeviceSurvey& survey) { take(survey); });
    say("Connecting…", Tone::Muted);
    m_go->setEnabled(false);
  }

  void take(const DeviceSurvey& survey) {
    if (!survey.fault.empty()) {
      say(shown(formatted("Connected, but {}. Ours would run there, and can be copied to ~/.local/share/fusescope.",
                          survey.fault)),
          Tone::Warning, true);
      return;
    }
    RemoteDevices::setListed(survey.address, true);
    Recipe recipe = m_document->recipe();
    recipe.running.remote = survey.address;
    recipe.running.device.clear();
    m_document->setRecipe(recipe, "changing the device");
    emit m_document->noticed(
        {Notice::Kind::Done, shown(formatted("The device is now {}, with {}.", survey.machine.label(),
                                             counted(survey.machine.cores, "core")))});
    accept();
  }

  Document* m_document;
  QLineEdit* m_address = makeField("Address", {});
  Label* m_status = Label::wrapping({});
  QPushButton* m_go = nullptr;
  bool m_offersCopy = false;
  JobSlot m_contacting;
};

}  // namespace

void openDeviceDialog(QWidget* parent, Document& document) { (new DeviceDialog(parent, document))->open(); }

}  // namespace fusescope::ui
