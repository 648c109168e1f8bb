// Files of choices and of measurements, ours and other tools'. The heading says which.

#include <map>

#include "model/system/files.h"
#include "profiler/imported_profile.h"
#include "profiler/runs/baseline.h"
#include "profiler/runs/run_comparison.h"
#include "profiler/runs/workspace.h"
#include "profiler/tuning/knowledge.h"
#include "renderers/overlay.h"
#include "tests/fuzz/targets/mutations.h"

namespace fusescope::fuzz {
namespace {

void useRun(const RunPtr& run) {
  describeChoices(*run);
  std::ignore = run->device() + run->shapes();
  compareRuns(run, run);
}

void useWorkspace(std::string_view text) {
  WorkspaceState state = readWorkspace(scratchFile("stored", text));
  carryOver(state, std::make_shared<const NodeOutline>(outlineOf(subjectModel())));
  for (const RunPtr& run : state.log.runs) useRun(run);
  state.log.add({});
}

void useBaseline(std::string_view text) {
  useRun(BaselineFile(scratchFile("stored", text), "net.onnx", outlineOf(subjectModel())).baselineFor({}));
}

void useKnowledge(std::string_view text) {
  std::ignore = KnowledgeBase(scratchFile("knowledge.json", text).parent_path()).choicesFor("a device");
}

void useSearch(std::string_view text) {
  std::filesystem::create_directory(scratchPath("searches"));
  std::ignore = KnowledgeBase(scratchFile("searches/0.json", text).parent_path().parent_path()).progressOf("0");
}

void useProfile(std::string_view text) {
  std::ignore = importProfile(scratchFile("stored", text), subjectModel()).describePlacement();
}

void readStoredFile(std::string_view input) {
  static const std::map<std::string_view, void (*)(std::string_view)> readers{
      {"recipe", [](std::string_view text) { toJson(readRecipe(scratchFile("stored", text))); }},
      {"workspace", useWorkspace},
      {"baseline", useBaseline},
      {"knowledge", useKnowledge},
      {"search", useSearch},
      {"profile", useProfile},
      {"csv", [](std::string_view text) { readSeries(scratchFile("stored", text), subjectModel()); }}};
  const auto [heading, text] = splitHeading(input);
  if (!readers.contains(heading)) throw badInput("there is no such kind of file");
  readers.at(heading)(text);
}

Inputs storedFixtures(int /*stride*/) {
  const auto fixture = [](std::string_view heading, std::string_view file) {
    return formatted("{}\n{}", heading, readFile(std::filesystem::path(SOURCE_DIR "/tests") / file));
  };
  return {fixture("recipe", "optimizer/fixtures/recipe_v1.json"),
          fixture("workspace", "profiler/fixtures/workspace_v1.fusescope"),
          fixture("baseline", "profiler/fixtures/workspace_v1.fusescope"),
          fixture("knowledge", "profiler/fixtures/knowledge_v1/knowledge.json"),
          fixture("search", "profiler/fixtures/knowledge_v1/searches/0123.json"),
          fixture("profile", "profiler/fixtures/gpu_profile.json")};
}

}  // namespace

FuzzTarget storedTarget() { return {"stored", readStoredFile, storedFixtures, mutateTokens, true}; }

}  // namespace fusescope::fuzz
