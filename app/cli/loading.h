#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "app/cli/command.h"
#include "profiler/accuracy/sample_set.h"
#include "profiler/job.h"
#include "profiler/samples.h"

// The first steps, which the commands share.

namespace fusescope::cli {

inline const Flag modelFlag{"MODEL", "", "An ONNX file, or a JSON description of operators."};
inline const Flag runsFlag{"--runs", "N", "How many runs to time; by default, as many as fit into two seconds."};
inline const Flag goldenFlag{"--golden", "PATH",
                             "The reference, in place of the model in fp32: Polygraphy's outputs, an .npz file, or a "
                             "folder of output_N.pb."};

enum class SampleLoading : std::uint8_t {
  AtOnce,
  OnDemand,  ///< only Loaded::sampleSet has them, so that there may be any number
};

/// What the arguments name.
struct Loaded {
  std::filesystem::path file;
  Model model;   ///< as it is in the file
  Model edited;  ///< with the Recipe's edits
  Recipe recipe;
  std::vector<Sample> samples;  ///< from `--inputs`, starting with the chosen one
  SampleSet sampleSet;          ///< the same, in the order of their files
  SampleChoice choice;          ///< with absolute paths

  /// Empty without `--inputs`.
  [[nodiscard]] std::vector<Tensor> firstSample() const;
  /// A form of the model, specialized if `--inputs` or `--input-shape` gave shapes.
  [[nodiscard]] Model withGivenShapes(const Model& form) const;
};

/// Reads the model and the samples, calibrates what is missing, and dumps the views that need no Plan.
Loaded load(const Arguments& arguments, SampleLoading loading = SampleLoading::AtOnce);

/// Says how the samples were resized, normalized or completed.
void printNotes(std::span<const Sample> samples);

/// Makes the Plan, logs its decisions, and dumps the views of it that the Recipe asks for.
Job planned(const Loaded& loaded, std::vector<Tensor> sample);

Effort effortFrom(const Arguments& arguments);

/// So that a file that cannot be written is found out before the work, and not after it.
void requireFolderOf(const std::filesystem::path& file);

}  // namespace fusescope::cli
