// Two targets: a model's file in any form, and the way from a model to its Plan.

#include "tests/support/models.h"

#include <google/protobuf/json/json.h>
#include <google/protobuf/text_format.h>
#include <onnx/defs/parser.h>

#include <algorithm>
#include <cstring>

#include "model/analysis/problems.h"
#include "model/cost.h"
#include "model/hierarchy/modules.h"
#include "model/onnx_file.h"
#include "model/system/files.h"
#include "optimizer/importers/described_operators.h"
#include "optimizer/options.h"
#include "optimizer/plan.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"
#include "tests/fuzz/targets/mutations.h"
#include "tests/model/paths.h"

namespace fusescope::fuzz {
namespace {

namespace fs = std::filesystem;

void readSmallWeights(const Graph& graph) {
  for (const Value& value : graph.values) {
    if (value.weight && value.weight->size() < 100'000) std::ignore = value.weight->bytes();
  }
}

void openModel(std::string_view input) {
  static const fs::path externalWeights = scratchFile("weights.bin", std::string(64, '\0'));
  const fs::path file = scratchFile("model.onnx", input);
  const Model model = readModel(describesOperators(file) ? writeDescribedModel(file).file : file);
  findProblems(model);
  costOf(model);
  modulesOf(*model.graph);
  readSmallWeights(*model.graph);
}

/// The model's metadata are taken as options.
void planModel(std::string_view input) {
  const Model model = readModel(scratchFile("model.onnx", input));
  Recipe recipe;
  for (const auto& [name, value] : model.metadata) {
    if (findOption(name)) setOption(recipe, name, value);
  }
  recipe.inputShapes = suggestShapes(applyEdits(model, recipe.edits));
  makePlan(model, recipe, Target{.threads = 4});
}

onnx::ModelProto randomProto(int seed, test::Flow flow) {
  const std::string text = R"(<ir_version: 10, opset_import: ["": 18]> )" + test::randomGraph(seed, 6, flow);
  onnx::ModelProto model;
  if (!onnx::OnnxParser::Parse(model, text.c_str()).IsOK()) throw internalError("cannot parse {}", text);
  return model;
}

Inputs modelsInEveryForm(int stride) {
  Inputs inputs;
  for (int seed = 0; seed < 6; seed += stride) {
    onnx::ModelProto model = randomProto(seed, test::Flow::Dynamic);
    onnx::TensorProto& large = *model.mutable_graph()->add_initializer();  // which is mapped, and not parsed
    large.set_name("large");
    large.set_data_type(onnx::TensorProto::UINT8);
    large.add_dims(seed % 2 == 0 ? 1100 : 3);
    large.mutable_raw_data()->resize(large.dims(0));
    inputs.push_back(model.SerializeAsString());
    std::ignore = google::protobuf::TextFormat::PrintToString(model, &inputs.emplace_back());
    std::ignore = google::protobuf::json::MessageToJsonString(model, &inputs.emplace_back());
  }
  return inputs;
}

/// So that each is a number to change.
template <class Elements>
void spellOut(onnx::TensorProto& tensor, Elements& elements) {
  elements.resize(static_cast<int>(tensor.raw_data().size() / sizeof(elements[0])), 0);
  if (!elements.empty()) std::memcpy(elements.mutable_data(), tensor.raw_data().data(), tensor.raw_data().size());
  tensor.clear_raw_data();
}

/// One of ONNX's test cases, whose small inputs but the first become weights, as shapes and axes are in real models.
std::string testCaseIn(const fs::path& folder) {
  onnx::ModelProto model;
  std::ignore = model.ParseFromString(readFile(folder / "model.onnx"));
  model.clear_producer_name();
  onnx::GraphProto& graph = *model.mutable_graph();
  for (int place = graph.input_size() - 1; place > 0; --place) {
    const fs::path file = folder / formatted("test_data_set_0/input_{}.pb", place);
    onnx::TensorProto tensor;
    if (!graph.input(place).type().has_tensor_type() || fs::file_size(file) > 1000) continue;
    std::ignore = tensor.ParseFromString(readFile(file));
    tensor.set_name(graph.input(place).name());
    if (tensor.data_type() == onnx::TensorProto::INT64) spellOut(tensor, *tensor.mutable_int64_data());
    if (tensor.data_type() == onnx::TensorProto::FLOAT) spellOut(tensor, *tensor.mutable_float_data());
    *graph.add_initializer() = tensor;
    graph.mutable_input()->DeleteSubrange(place, 1);
  }
  for (onnx::ValueInfoProto& output : *graph.mutable_output()) output.clear_type();
  return model.SerializeAsString();
}

Inputs modelsToPlan(int stride) {
  std::vector<fs::path> folders(std::from_range, fs::directory_iterator(fs::path(onnxTestData) / "node"));
  std::erase_if(folders, [](const fs::path& folder) { return folder.filename().string().contains("_expanded"); });
  std::ranges::sort(folders);
  Inputs inputs(std::from_range, folders | std::views::stride(stride) | std::views::transform(testCaseIn));
  for (int seed = 0; seed < 60; seed += stride)
    inputs.push_back(randomProto(seed, seed % 3 == 2 ? test::Flow::Dynamic : test::Flow::Static).SerializeAsString());
  return inputs;
}

}  // namespace

FuzzTarget modelTarget() { return {"model", openModel, modelsInEveryForm, mutateTokens}; }

FuzzTarget planTarget() {
  return {.name = "plan", .read = planModel, .madeSeeds = modelsToPlan, .mutate = mutateModel, .takesByteNoise = false};
}

}  // namespace fusescope::fuzz
