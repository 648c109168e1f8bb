#include <dlfcn.h>

#include <QTest>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include "model/lowering.h"
#include "model/system/files.h"
#include "tests/backends/vulkan_bench.h"
#include "tests/support/failures.h"
#include "tests/support/models.h"
#include "tests/support/registry.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/tensors.h"

namespace fusescope::test {
namespace {

/// Stands between the back end and the real loader, and fails on request.
struct FailingDriver {
  static inline std::string failing;  ///< the name of a function
  static inline VkResult result = VK_SUCCESS;
  static inline std::map<std::string, PFN_vkVoidFunction, std::less<>> real;

  template <class... Arguments>
  static VkResult call(const char* name, Arguments... arguments) {
    return failing == name ? result : reinterpret_cast<VkResult (*)(Arguments...)>(real.at(name))(arguments...);
  }

  static PFN_vkVoidFunction wrapped(std::string_view name, PFN_vkVoidFunction function) {
    const auto as = [&]<class Pointer>(Pointer wrapper) {
      real[std::string(name)] = function;
      return reinterpret_cast<PFN_vkVoidFunction>(wrapper);
    };
    if (!function) return nullptr;
    if (name == "vkCreateInstance")
      return as.operator()<PFN_vkCreateInstance>([](auto... all) { return call("vkCreateInstance", all...); });
    if (name == "vkAllocateMemory")
      return as.operator()<PFN_vkAllocateMemory>([](auto... all) { return call("vkAllocateMemory", all...); });
    if (name == "vkQueueSubmit")
      return as.operator()<PFN_vkQueueSubmit>([](auto... all) { return call("vkQueueSubmit", all...); });
    if (name == "vkWaitForFences")
      return as.operator()<PFN_vkWaitForFences>([](auto... all) { return call("vkWaitForFences", all...); });
    if (name == "vkCmdPipelineBarrier" && failing == name)
      return as.operator()<PFN_vkCmdPipelineBarrier>([](auto...) {});
    if (name != "vkGetDeviceProcAddr") return function;
    return as(+[](VkDevice device, const char* wanted) {
      return wrapped(wanted, reinterpret_cast<PFN_vkGetDeviceProcAddr>(real.at("vkGetDeviceProcAddr"))(device, wanted));
    });
  }

  static PFN_vkVoidFunction entryPoint(VkInstance instance, const char* name) {
    static void* const loader = dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr");
    return wrapped(name, reinterpret_cast<PFN_vkGetInstanceProcAddr>(loader)(instance, name));
  }
};

}  // namespace

class VulkanFaultsTest : public QObject {
  Q_OBJECT

  const Model m_model = modelOf("g (float[40] x) => (float[40] y) { y = Neg(x) }");
  const std::vector<Tensor> m_inputs = seededInputs(m_model);

 private slots:
  void saysThatThereIsNoLoader() {
    VulkanBench bench({.loader = "libmissing-vulkan.so"});
    VERIFY_FAILS(bench.run(m_model, m_inputs), "its loader cannot be loaded (libmissing-vulkan.so");
    const DeviceList list = bench.backend().devices();
    QVERIFY(list.devices.empty());
    QCOMPARE(list.problems.size(), 1);
  }

  void choosesADeviceByNumberOrName() {
    VulkanBench bench;
    const DeviceInfo last = bench.backend().devices().devices.back();
    QVERIFY(last.isSoftware);
    const PlanPtr plan = makePlan(m_model, onVulkan(), avx2);
    for (const std::string& choice : {std::to_string(last.number), std::string("LLVMpipe")})
      QVERIFY(bench.backend().compile(plan, {.device = choice})->deviceUse().device.isSoftware);
    VERIFY_FAILS(bench.backend().compile(plan, {.device = "abacus"}),
                 "there is no Vulkan device 'abacus'; there is 0 '");
  }

  void costsOneRun_data() {
    QTest::addColumn<QByteArray>("function");
    QTest::addColumn<int>("result");
    QTest::addColumn<QString>("cause");
    QTest::addColumn<bool>("isInternal");
    QTest::newRow("no driver") << QByteArray("vkCreateInstance") << int{VK_ERROR_INCOMPATIBLE_DRIVER}
                               << "there is no Vulkan device" << false;
    QTest::newRow("no memory") << QByteArray("vkAllocateMemory") << int{VK_ERROR_OUT_OF_DEVICE_MEMORY}
                               << "is out of memory" << false;
    QTest::newRow("lost") << QByteArray("vkQueueSubmit") << int{VK_ERROR_DEVICE_LOST}
                          << "was lost while running the model" << true;
    QTest::newRow("hung") << QByteArray("vkWaitForFences") << int{VK_TIMEOUT} << "a kernel may have hung" << true;
  }
  void costsOneRun() {
    QFETCH(const QByteArray, function);
    QFETCH(const int, result);
    QFETCH(const QString, cause);
    QFETCH(const bool, isInternal);
    const auto cpu = makeCpuBackend({});
    const auto backend = makeVulkanBackend({.entryPoint = reinterpret_cast<void*>(FailingDriver::entryPoint)}, *cpu);
    std::unique_ptr<Executable> executable;
    const auto run = [&] {
      executable = backend->compile(makePlan(m_model, onVulkan(), avx2), {});
      executable->bind(m_inputs);
      executable->run();
    };
    FailingDriver::failing = function.toStdString();
    FailingDriver::result = static_cast<VkResult>(result);
    const QString message = failureOf(run, isInternal ? Error::Kind::Internal : Error::Kind::BadInput);
    FailingDriver::failing.clear();
    QVERIFY2(message.contains(cause), qPrintable(message));
    run();
    QCOMPARE(relativeError(executable->outputs(), evaluateModel(m_model, m_inputs)), 0);
  }

  /// Or else their silence in the other tests would say nothing.
  void theValidationLayersNoticeAMissingBarrier() {
    VulkanBench bench({.entryPoint = reinterpret_cast<void*>(FailingDriver::entryPoint)});
    FailingDriver::failing = "vkCmdPipelineBarrier";
    bench.run(m_model, m_inputs);
    FailingDriver::failing.clear();
    const QString said = bench.takeMessages();
    QVERIFY2(said.contains("vkCmdDispatch") && said.contains("READ_AFTER_WRITE"), qPrintable(said));
  }

  void refusesAnArenaBeyondTheLargestAllocation() {
    VulkanBench bench({.restrict = [](vulkan::Capabilities& device) { device.allocationBytes = 256; }});
    VERIFY_FAILS(bench.run(m_model, m_inputs), "the activations need 512 B in one piece");
  }

  void compilesAgainWhatIsDamagedInTheCache() {
    const ScratchFolder folder;
    const auto run = [&] {
      return relativeError(VulkanBench({.cacheFolder = folder.path()}).run(m_model, m_inputs).outputs,
                           evaluateModel(m_model, m_inputs));
    };
    QCOMPARE(run(), 0);
    std::map<std::filesystem::path, std::string> files;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder.path()))
      files[file] = readFile(file);
    QCOMPARE(files.size(), 2);  // the shader and the pipelines
    for (const auto& [file, contents] : files) writeFile(file, contents.substr(1));
    QCOMPARE(run(), 0);
    for (const auto& [file, contents] : files) QVERIFY(file.extension() != ".spv" || readFile(file) == contents);
  }
};

FUSESCOPE_TEST(VulkanFaultsTest)

}  // namespace fusescope::test

#include "vulkan_faults_test.moc"
