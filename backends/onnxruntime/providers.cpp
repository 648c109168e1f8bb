#include "backends/onnxruntime/providers.h"

#include <algorithm>
#include <ranges>

#include "backends/onnxruntime/library.h"
#include "model/error.h"
#include "model/letter_case.h"

namespace fusescope::ort {
namespace {

constexpr std::string_view providerSuffix = "ExecutionProvider";

struct ProviderChoice {
  std::string name;  ///< as the library spells it
  std::vector<std::string> keys;
  std::vector<std::string> values;
};

std::string providerNamed(std::string_view name) {
  const std::vector<std::string> available = availableProviders();
  const std::string wanted = upperCased(name);
  for (const std::string& provider : available) {
    if (wanted == upperCased(provider) || wanted == upperCased(provider + std::string(providerSuffix))) return provider;
  }
  throw badInput("this ONNX Runtime has no provider '{}', only {}; FUSESCOPE_ONNXRUNTIME can name another library",
                 name, joined(available, ", ", std::identity()));
}

ProviderChoice choiceFrom(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  ProviderChoice choice{providerNamed(text.substr(0, colon))};
  for (const auto part : std::views::split(text.substr(std::min(colon + 1, text.size())), ':')) {
    const std::string_view setting(part);
    const std::size_t equals = setting.find('=');
    if (equals != std::string_view::npos) {
      choice.keys.emplace_back(setting.substr(0, equals));
      choice.values.emplace_back(setting.substr(equals + 1));
    } else if (!choice.values.empty()) {
      choice.values.back().append(":").append(setting);  // as in device_type=AUTO:GPU
    } else {
      throw badInput("provider: '{}' is not a setting's name, = and its value", setting);
    }
  }
  return choice;
}

/// For the providers that the API gives functions of their own.
template <class Own, class Create, class Update, class Append>
void appendOwn(OrtSessionOptions* settings, const ProviderChoice& choice, void (*release)(Own*), Create make,
               Update update, Append append) {
  const Owner<Own> own = create(release, make);
  check(update(own.get(), pointersTo(choice.keys).data(), pointersTo(choice.values).data(), choice.keys.size()));
  check(append(settings, own.get()));
}

/// The name that this call wants differs from the listed one, in a way that depends on the provider and the version.
void appendByName(OrtSessionOptions* settings, const ProviderChoice& choice) {
  const auto append = [&](const std::string& name) {
    return api().SessionOptionsAppendExecutionProvider(settings, name.c_str(), pointersTo(choice.keys).data(),
                                                       pointersTo(choice.values).data(), choice.keys.size());
  };
  for (const std::string& name : {choice.name, upperCased(choice.name)}) {
    const Owner<OrtStatus> failure(append(name), api().ReleaseStatus);
    if (!failure) return;
  }
  check(append(choice.name + std::string(providerSuffix)));
}

}  // namespace

std::vector<std::string> availableProviders() {
  if (!isInstalled()) return {};
  char** names = nullptr;
  const int count = ask<int>(api().GetAvailableProviders, &names);
  std::vector<std::string> providers(names, names + count);
  check(api().ReleaseAvailableProviders(names, count));
  for (std::string& name : providers) name.erase(std::min(name.find(providerSuffix), name.size()));
  return providers;
}

void appendProvider(OrtSessionOptions* settings, std::string_view choice) {
  const OrtApi& ort = api();
  const ProviderChoice chosen = choiceFrom(choice);
  if (chosen.name == "CUDA") {
    appendOwn(settings, chosen, ort.ReleaseCUDAProviderOptions, ort.CreateCUDAProviderOptions,
              ort.UpdateCUDAProviderOptions, ort.SessionOptionsAppendExecutionProvider_CUDA_V2);
  } else if (chosen.name == "Tensorrt") {
    appendOwn(settings, chosen, ort.ReleaseTensorRTProviderOptions, ort.CreateTensorRTProviderOptions,
              ort.UpdateTensorRTProviderOptions, ort.SessionOptionsAppendExecutionProvider_TensorRT_V2);
  } else if (chosen.name == "ROCM") {
    appendOwn(settings, chosen, ort.ReleaseROCMProviderOptions, ort.CreateROCMProviderOptions,
              ort.UpdateROCMProviderOptions, ort.SessionOptionsAppendExecutionProvider_ROCM);
  } else if (chosen.name == "Dnnl") {
    appendOwn(settings, chosen, ort.ReleaseDnnlProviderOptions, ort.CreateDnnlProviderOptions,
              ort.UpdateDnnlProviderOptions, ort.SessionOptionsAppendExecutionProvider_Dnnl);
  } else if (chosen.name == "CANN") {
    appendOwn(settings, chosen, ort.ReleaseCANNProviderOptions, ort.CreateCANNProviderOptions,
              ort.UpdateCANNProviderOptions, ort.SessionOptionsAppendExecutionProvider_CANN);
  } else if (chosen.name != "CPU") {  // which is always there, for what the others leave
    appendByName(settings, chosen);
  } else if (!chosen.keys.empty()) {
    throw badInput("provider: CPU takes no settings");
  }
}

}  // namespace fusescope::ort
