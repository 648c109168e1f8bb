#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profiler/inputs.h"
#include "profiler/judge.h"

namespace fusescope {

/// What an export has been put through.
struct Verification {
  std::string judge;  ///< see Judge::name()
  double error = 0;   ///< the worst output's max |a - b| / max |b|
  double tolerance = 0;
  std::size_t samples = 0;         ///< the user's; 0 if inputs were generated
  std::vector<std::string> sizes;  ///< the second sizes: "batch=2"
  /// What could not be checked, and why: "'width' had one size only, as the original ran at no other".
  std::vector<std::string> gaps;

  /// "3 samples, and with batch=2 and with sequence=127"
  [[nodiscard]] std::string describeInputs() const;
};

/// Holds exports of one model against the original: their interface, ONNX's checker, and their outputs.
class Verifier {
 public:
  /// `model` is what `source` holds. Each sample has a tensor for every input. Files go into a hidden folder in
  /// `scratch`, which should have room for the model's like.
  Verifier(Worker& worker, const std::filesystem::path& source, const Model& model, const Recipe& recipe,
           std::vector<std::vector<Tensor>> samples, const std::filesystem::path& scratch);

  /// What is wrong with the export, if anything. Throws if nothing can run the original.
  std::optional<std::string> faultOf(const Model& exported, const Monitor& monitor);
  /// After faultOf() has found one: whether another export has it too. Of the inputs, only those that showed it are
  /// run.
  bool sharesFault(const Model& exported, const std::stop_token& stop);

  /// What ONNX's full checker has against a written export, unless it refuses the original too.
  std::optional<std::string> objectionTo(const std::filesystem::path& file);

  [[nodiscard]] const Verification& verification() const { return m_verification; }

 private:
  struct Trial {
    std::string name;  ///< "on sample 2", "with batch=2"
    std::vector<Tensor> inputs;
    std::vector<Tensor> outputs;  ///< the original's
  };

  std::optional<std::string> writeAndCheck(const Model& exported);
  Trial trialOfSample(std::size_t place, const std::stop_token& stop);
  std::optional<Trial> trialAt(const ShapeProfile& sizes, const InputShapes& usual, const std::stop_token& stop);
  std::optional<std::string> faultAtSecondSizes(const Monitor& monitor);
  void probeAssumptions(const std::stop_token& stop);
  std::optional<std::string> faultIn(const Trial& trial, const std::stop_token& stop);

  Recipe m_recipe;
  Judge m_judge;
  std::vector<std::vector<Tensor>> m_samples;
  TemporaryFolder m_folder;
  std::filesystem::path m_candidate;
  int m_candidates = 0;
  std::optional<bool> m_originalFailsChecker;
  std::optional<Trial> m_failed;
  Verification m_verification;
};

}  // namespace fusescope
