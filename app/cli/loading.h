#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "app/cli/command.h"
#include "profiler/accuracy/sample_set.h"
#include "profiler/samples.h"
#include "profiler/worker.h"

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
  std::vector<Sample> samples;  ///< from `--inputs`, starting with the chosen one unless there is a `--golden`
  SampleSet sampleSet;          ///< the same, in the order of their files
  SampleChoice choice;          ///< with absolute paths

  /// Empty without `--inputs`.
  [[nodiscard]] std::vector<Tensor> firstSample() const;
  /// A form of the model, specialized if `--inputs` or `--input-shape` gave shapes.
  [[nodiscard]] Model withGivenShapes(const Model& form) const;
  /// Without samples, gives the Recipe usual sizes for the dimensions that it leaves unbound.
  void suggestMissingShapes();
};

/// The place among so many of the one that `--sample`, or else the workspace, chooses.
std::size_t chosenSample(const Arguments& arguments, std::size_t count);

/// Reads the model and the samples, calibrates what is missing, and dumps the views that need no Plan.
Loaded load(const Arguments& arguments, SampleLoading loading = SampleLoading::AtOnce);

/// Says how the samples were resized, normalized or completed.
void printNotes(std::span<const Sample> samples);
/// Likewise, of the one that is run.
void printNotesOfFirst(std::span<const Sample> samples);

/// Makes the Plan, logs its decisions, and dumps the views of it that the Recipe asks for.
Job planned(const Loaded& loaded, std::vector<Tensor> sample);
/// The Job's Plan or, if that is provisional, the one that a run settles on.
PlanPtr settledPlan(Worker& worker, const Job& job);

Effort effortFrom(const Arguments& arguments);
/// For each of the contestants in a race.
Effort effortOfRacer(const Arguments& arguments);

/// So that a file that cannot be written is found out before the work, and not after it.
void requireFolderOf(const std::filesystem::path& file);

}  // namespace fusescope::cli
