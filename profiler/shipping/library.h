#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "profiler/samples.h"
#include "profiler/worker.h"

namespace fusescope {

struct LibraryRequest {
  std::filesystem::path file;
  Model model;  ///< what `file` holds
  Recipe recipe;
  std::vector<Sample> samples;  ///< without shape profiles, the first gives the shapes
  std::filesystem::path folder;
  std::string name;  ///< of the library and its functions
  bool verifies = true;
};

struct BuiltLibrary {
  struct Profile {
    std::string label;  ///< "batch=1, sequence=32"; empty without shape profiles
    PlanPtr plan;
    /// From the example, which is run only where it is for this very processor. The error is against our own run.
    std::optional<double> error;
    std::optional<double> milliseconds;
  };

  std::string name;
  std::string processor;  ///< "this processor", or a level's name
  std::vector<Profile> profiles;
  std::int64_t weightBytes = 0;
  std::vector<std::string> warnings;

  /// "Wrote the library 'net' to FOLDER: for ..."
  [[nodiscard]] std::string describe(const std::string& folder) const;
};

/// A C identifier that resembles the file's name.
std::string libraryNameFor(const std::filesystem::path& model);
/// Throws, suggesting another, unless it is one in lower case.
void requireLibraryName(const std::string& name);

/// Writes the model as a C library into the folder, which is made if need be. Its other files stay. Throws, and writes
/// nothing, if a node cannot be compiled, if the toolchain is missing, or if the example's outputs are wrong.
BuiltLibrary buildLibrary(Worker& worker, const LibraryRequest& request, const Monitor& monitor = {});

}  // namespace fusescope
