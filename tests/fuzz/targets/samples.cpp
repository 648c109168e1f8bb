// Files of tensors and pictures. The heading is a file's extension, and perhaps the type of the input that it is for.

#include "profiler/samples.h"

#include <map>

#include "model/format/numpy.h"
#include "model/system/files.h"
#include "model/value_file.h"
#include "profiler/accuracy/polygraphy.h"
#include "profiler/accuracy/recorded_runs.h"
#include "profiler/bitmap.h"
#include "tests/fuzz/targets/mutations.h"
#include "tests/support/models.h"
#include "tests/support/tensors.h"

namespace fusescope::fuzz {
namespace {

const std::map<std::string_view, Model>& modelsByHeading() {
  static const auto all = [] {
    const std::map<std::string_view, std::string_view> types{{"npy", "float[a,b]"},
                                                             {"npy integers", "int32[a,b]"},
                                                             {"npy strings", "string[a]"},
                                                             {"npz", "float[a,b]"},
                                                             {"pb", "float[a,b]"},
                                                             {"pb integers", "int32[a,b]"},
                                                             {"pb strings", "string[a]"},
                                                             {"pb sequence", "seq(float[a,b])"},
                                                             {"pb optional", "optional(seq(float[a,b]))"},
                                                             {"pb map", "map(int64, float[])"},
                                                             {"bin", "float[a,3]"},
                                                             {"json", "float[a,b]"},
                                                             {"json outputs", "float[a,b]"},
                                                             {"png", "float[1,3,4,4]"},
                                                             {"jpg", "uint8[1,4,4,1]"}};
    std::map<std::string_view, Model> models;
    for (const auto& [heading, type] : types)
      models[heading] = test::modelOf(formatted("g ({0} x) => ({0} y) {{ y = Identity(x) }}", type));
    return models;
  }();
  return all;
}

void readSampleFile(std::string_view input) {
  const auto [heading, bytes] = splitHeading(input);
  const auto model = modelsByHeading().find(heading);
  if (model == modelsByHeading().end()) throw badInput("there is no such kind of file");
  const auto file = scratchFile(formatted("sample.{}", heading.substr(0, heading.find(' '))), bytes);
  if (heading.ends_with("outputs")) {
    std::ignore = RecordedRuns(file, model->second).tensorsOf(0, std::vector<std::string>{"y"});
    return;
  }
  for (const Sample& sample : readSamples(file, model->second)) std::ignore = sample.inputs.at(0).describe();
}

Inputs sampleFiles(int /*stride*/) {
  const Tensor floats = test::seededTensor(ElementType::Float32, {2, 3}, 1);
  const Tensor strings = Tensor::ofStrings({2}, std::vector<std::string>{"one", "zwölf"});
  const Tensor sequence = Tensor::holding(Container::Sequence, ElementType::Float32, {floats, floats});
  const Tensor keys = Tensor::ofIntegers({6}, Extents{1, 2, 3, 4, 5, 6});
  const auto file = scratchPath("seed");
  Inputs inputs;
  const auto add = [&](std::string_view heading, std::string_view bytes) {
    inputs.push_back(formatted("{}\n{}", heading, bytes));
  };
  const auto addProto = [&](std::string_view heading, const Tensor& tensor) {
    writeValueProto(tensor, "x", file);
    add(heading, readFile(file));
  };
  using enum ElementType;
  for (const ElementType type : {Float32, Float16, Float64, Int64, UInt8, Bool}) {
    const Tensor tensor = test::seededTensor(type, {2, 3}, 1);
    add(isFloat(type) ? "npy" : "npy integers", bytesOfNpy(tensor));
    addProto(isFloat(type) ? "pb" : "pb integers", tensor);
  }
  add("npy strings", bytesOfNpy(strings));
  addProto("pb strings", strings);
  addProto("pb sequence", sequence);
  addProto("pb optional", Tensor::holding(Container::Optional, Float32, {sequence}));
  addProto("pb map", Tensor::holding(Container::Map, Float32, {keys, floats.reshaped({6})}));
  add("bin", asText(floats.bytes()));
  for (const bool areOutputs : {false, true}) {
    PolygraphyWriter writer(file, areOutputs ? PolygraphyWriter::Kind::Outputs : PolygraphyWriter::Kind::Inputs);
    writer.add(std::vector<std::string>{areOutputs ? "y" : "x"}, {&floats, 1});
    writer.endIteration();
    writer.commit();
    add(areOutputs ? "json outputs" : "json", readFile(file));
  }
  writePng({3, 2, std::vector<std::uint8_t>(24, 99)}, file);
  add("png", readFile(file));
  add("jpg", readFile(SOURCE_DIR "/tests/profiler/fixtures/orange.jpg"));
  return inputs;
}

}  // namespace

FuzzTarget samplesTarget() { return {"samples", readSampleFile, sampleFiles, mutateTokens, true}; }

}  // namespace fusescope::fuzz
