// custom.Triple: y = 3 * x, for float32.

#include <onnxruntime/core/session/onnxruntime_c_api.h>

#include <cstdlib>
#include <vector>

namespace {

constexpr int apiVersion = 16;
const OrtApi* api = nullptr;

void require(const OrtStatus* status) {
  if (status) std::abort();
}

void triple(void* /*kernel*/, OrtKernelContext* context) {
  const OrtValue* input = nullptr;
  OrtTensorTypeAndShapeInfo* info = nullptr;
  size_t rank = 0;
  size_t count = 0;
  require(api->KernelContext_GetInput(context, 0, &input));
  require(api->GetTensorTypeAndShape(input, &info));
  require(api->GetDimensionsCount(info, &rank));
  require(api->GetTensorShapeElementCount(info, &count));
  std::vector<int64_t> extents(rank);
  require(api->GetDimensions(info, extents.data(), rank));
  api->ReleaseTensorTypeAndShapeInfo(info);

  OrtValue* output = nullptr;
  void* x = nullptr;
  void* y = nullptr;
  require(api->KernelContext_GetOutput(context, 0, extents.data(), rank, &output));
  require(api->GetTensorMutableData(const_cast<OrtValue*>(input), &x));
  require(api->GetTensorMutableData(output, &y));
  for (size_t i = 0; i < count; ++i) static_cast<float*>(y)[i] = 3 * static_cast<const float*>(x)[i];
}

OrtCustomOp tripleOperator() {
  OrtCustomOp op{};
  op.version = 8;  // has only the members that are set here
  op.CreateKernel = [](const OrtCustomOp*, const OrtApi*, const OrtKernelInfo*) -> void* { return nullptr; };
  op.KernelDestroy = [](void*) {};
  op.KernelCompute = triple;
  op.GetName = [](const OrtCustomOp*) { return "Triple"; };
  op.GetExecutionProviderType = [](const OrtCustomOp*) -> const char* { return nullptr; };
  op.GetInputTypeCount = op.GetOutputTypeCount = [](const OrtCustomOp*) -> size_t { return 1; };
  op.GetInputType = op.GetOutputType = [](const OrtCustomOp*, size_t) { return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT; };
  op.GetInputCharacteristic =
      op.GetOutputCharacteristic = [](const OrtCustomOp*, size_t) { return INPUT_OUTPUT_REQUIRED; };
  return op;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): ONNX Runtime looks for this name
extern "C" [[gnu::visibility("default")]] OrtStatus* RegisterCustomOps(OrtSessionOptions* options,
                                                                       const OrtApiBase* base) {
  api = base->GetApi(apiVersion);
  static const OrtCustomOp op = tripleOperator();
  static OrtCustomOpDomain* const domain = [] {
    OrtCustomOpDomain* made = nullptr;
    require(api->CreateCustomOpDomain("custom", &made));
    require(api->CustomOpDomain_Add(made, &op));
    return made;
  }();
  return api->AddCustomOpDomain(options, domain);
}
