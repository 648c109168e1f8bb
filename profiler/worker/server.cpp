#include "profiler/worker/server.h"

#include <algorithm>

#include "backends/onnxruntime/executable.h"
#include "backends/onnxruntime/providers.h"
#include "backends/vulkan/vulkan_backend.h"
#include "model/onnx_file.h"
#include "model/stopwatch.h"
#include "model/system/files.h"
#include "model/system/memory.h"
#include "optimizer/gpu/placement.h"
#include "optimizer/memory/mapping.h"
#include "optimizer/onnxruntime/traced_plan.h"
#include "optimizer/rewrite/rewrite.h"
#include "profiler/inputs.h"
#include "profiler/worker/library_compiler.h"

namespace fusescope {
namespace {

CompileOptions compileOptionsOf(const Recipe& recipe) {
  const Debugging& debugging = recipe.debugging;
  const auto folderFor = [&](const char* dump) {
    if (!debugging.dumps.contains(dump)) return std::filesystem::path();
    const std::filesystem::path folder = std::filesystem::path(debugging.folder) / dump;
    makeFolder(folder);
    return folder;
  };
  return {.optimize = !debugging.unoptimized,
          .debugSymbols = debugging.symbols,
          .checks = debugging.checks,
          .device = recipe.running.device,
          .sourceFolder = folderFor("kernels"),
          .reportFolder = folderFor("reports")};
}

std::int64_t bytesOf(const Graph& graph, const std::vector<ValueId>& values) {
  std::int64_t bytes = 0;
  for (const ValueId id : values) {
    const TensorType& type = graph.values[id].type;
    bytes += byteSize(type.element, elementCount(type.extents().value_or(Extents())));
  }
  return bytes;
}

/// The outputs are copied here, and again in the client. A provisional Plan has run by now, and has its memory.
std::int64_t bytesToRunOnce(const Plan& plan) {
  return plan.isProvisional ? 0 : plan.activationBytes + (2 * bytesOf(*plan.model.graph, plan.model.graph->outputs));
}

bool isMeasured(protocol::Action action) {
  return action == protocol::Action::Profile || action == protocol::Action::ProfileWithOutputs;
}

std::int64_t countedBytes(const Plan& settled, const MemoryChoices& choices) {
  return settled.activationBytes + (choices.countsTotal ? settled.weightBytes : 0);
}

}  // namespace

Server::Server(protocol::Channel channel)
    : m_channel(channel),
      m_cpu(makeCpuBackend(cacheFolder() / "kernels")),
      m_vulkan(makeVulkanBackend(VulkanSettings::fromEnvironment(cacheFolder() / "shaders"), *m_cpu)),
      m_received(channel) {}

void Server::serve() {
  try {
    m_channel.sendGreeting();
    while (true) m_channel.send(answerNext());
  } catch (const protocol::Disconnected&) {
    return;
  }
}

protocol::Reply Server::answerNext() {
  try {
    m_lastStage.clear();
    protocol::Request request = m_channel.receiveRequest();
    m_received.receive(request.tasks);
    return perform(request);
  } catch (const Error& error) {
    return error;
  } catch (const protocol::Disconnected&) {
    throw;
  } catch (const std::bad_alloc&) {
    m_compiled.clear();
    return badInput("there is not enough memory to run the model at these shapes");
  } catch (const std::exception& error) {
    return internalError("the worker failed: {}", error.what());
  }
}

protocol::Result Server::perform(const protocol::Request& request) {
  if (request.action == protocol::Action::Describe) return {.host = Host::here()};
  if (request.tasks.empty()) throw internalError("the worker was given nothing to do");
  if (request.action == protocol::Action::RunOnOnnxRuntime) return m_judged.run(request.tasks[0]);
  if (request.action == protocol::Action::ListDevices)
    return {.devices = devicesOf(request.tasks[0].recipe.running.backend)};
  if (request.action == protocol::Action::WriteLibrary) {
    compileLibrary(request, reportingOptionsOf(request.tasks[0].recipe));
    return {};
  }
  m_judged.unload();

  prepare(request);
  const ProgressReport progress = [this](const Progress& now) { report(now); };
  std::vector<Runner> runners;
  runners.reserve(m_compiled.size());
  for (const Compiled& each : m_compiled) runners.emplace_back(*each.executable, each.settled->clusters.size());
  Executable& first = *m_compiled[0].executable;
  protocol::Result result;
  if (request.action == protocol::Action::Run) {
    requireMemory(bytesToRunOnce(*m_compiled[0].plan), "running the model and handing back its outputs");
    report({"Running"});
    result.profiles = {runOnce(runners[0])};
    result.outputs = first.outputs();
  } else if (isMeasured(request.action)) {
    result.profiles = measure(runners, request.effort, progress);
    if (const auto footprint = std::exchange(m_compiled[0].footprint, {}))
      m_compiled[0].residentBytes = footprint->bytes(request.tasks[0].inputs);
    if (request.action == protocol::Action::ProfileWithOutputs) result.outputs = first.outputs();
  } else if (request.action == protocol::Action::ListCode) {
    for (const int cluster : request.clusters) {
      if (cluster < 0 || cluster >= std::ssize(m_compiled[0].settled->clusters))
        throw badInput("there is no cluster {} with these inputs", cluster);
      result.listings.push_back(first.listingsOf(cluster));
    }
  } else {
    result.profiles = race(runners, request.effort, progress);
  }
  for (std::size_t i = 0; i < result.profiles.size(); ++i) {
    result.profiles[i].compileMilliseconds = m_compiled[i].compileMilliseconds;
    result.profiles[i].residentBytes = m_compiled[i].residentBytes;
    if (m_compiled[i].plan->isProvisional || m_compiled[i].settled != m_compiled[i].plan)
      result.profiles[i].plan = m_compiled[i].settled;
  }
  return result;
}

DeviceList Server::devicesOf(const std::string& backend) const {
  if (backend == "vulkan") return m_vulkan->devices();
  DeviceList list;
  for (const std::string& provider : ort::availableProviders()) {
    if (provider == "Azure") continue;  // it only calls web services
    list.devices.push_back({backend, static_cast<int>(list.devices.size()), provider, "execution provider"});
  }
  if (list.devices.empty()) list.problems.emplace_back("ONNX Runtime is not installed");
  return list;
}

void Server::prepare(const protocol::Request& request) {
  const std::vector<protocol::Task>& tasks = request.tasks;
  report({"Planning"});
  std::vector<Compiled> wanted;
  for (const protocol::Task& task : tasks) {
    const FileStamp source = FileStamp::of(task.file);
    const auto same = std::ranges::find_if(m_compiled, [&](const Compiled& each) {
      return each.source == source && each.executable && each.recipe == task.recipe &&
             each.plan->target.threads == task.threads;
    });
    if (same != m_compiled.end()) {
      wanted.push_back(
          {source, same->model, task.recipe, same->plan, std::move(same->executable), same->compileMilliseconds});
      wanted.back().residentBytes = same->residentBytes;
      continue;
    }
    // One reading serves all its Recipes, which can then share their folded weights too.
    const Model* model = nullptr;
    for (const std::vector<Compiled>* list : {&wanted, &m_compiled}) {
      if (const auto read = std::ranges::find(*list, source, &Compiled::source); read != list->end())
        model = &read->model;
    }
    wanted.push_back({source, model ? *model : readModel(task.file), task.recipe});
  }
  m_compiled = std::move(wanted);  // frees the old executables before new ones are made

  for (std::size_t i = 0; i < tasks.size(); ++i) {
    Compiled& compiled = m_compiled[i];
    const Recipe& recipe = compiled.recipe;
    const bool isNew = !compiled.executable;
    if (isNew && tasks.size() == 1 && isMeasured(request.action)) compiled.footprint.emplace();
    if (isNew) compile(compiled, tasks[i]);
    if (isNew && tasks[i].inputs.empty()) {  // the arena is untouched, and so still counts as available
      const Graph& graph = *compiled.plan->model.graph;
      requireMemory(compiled.plan->activationBytes + bytesOf(graph, graph.inputs), "running the model at these shapes");
    }
    const std::vector<Tensor> inputs = tasks[i].inputs.empty()
                                           ? seededInputs(applyEdits(compiled.model, recipe.edits), recipe.inputShapes)
                                           : tasks[i].inputs;
    compiled.executable->bind(inputs);
    const Stopwatch watch;
    // A race asks for no clusters, and to learn ONNX Runtime's takes a second session.
    const bool needsClusters = request.action != protocol::Action::Race || !ort::runsWhole(*compiled.plan);
    compiled.settled = needsClusters ? compiled.executable->settle() : compiled.plan;
    if (compiled.plan->steps && recipe.memory.budget > 0) fitSteps(compiled, inputs);
    // Regions are compiled as they first run.
    if (isNew && compiled.plan->steps) compiled.compileMilliseconds += watch.milliseconds();
    if (compiled.footprint) Footprint::settle(*compiled.plan);
  }
}

// Each region has been fitted by itself, but what waits between them is known only after a run.
void Server::fitSteps(Compiled& compiled, std::span<const Tensor> inputs) {
  const MemoryChoices& choices = compiled.recipe.memory;
  if (countedBytes(*compiled.settled, choices) <= choices.budget) return;
  Recipe leanest = compiled.recipe;
  leanest.memory.budget = 1;
  leanest.memory.countsTotal = false;
  const PlanPtr plan = makePlan(compiled.model, leanest, compiled.plan->target, {}, &m_weights);
  compiled.executable = backendFor(leanest).compile(plan, reportingOptionsOf(leanest));
  compiled.executable->bind(inputs);
  compiled.settled = compiled.executable->settle();
  if (const std::int64_t least = countedBytes(*compiled.settled, choices); least > choices.budget) {
    throw Error(Error::Kind::CheckFailed, memory::describeShortfall(choices.budget, least) +
                                              ", with the tensors that wait between the model's steps");
  }
}

Backend& Server::backendFor(const Recipe& recipe) const { return gpu::usesVulkan(recipe.running) ? *m_vulkan : *m_cpu; }

CompileOptions Server::reportingOptionsOf(const Recipe& recipe) {
  CompileOptions options = compileOptionsOf(recipe);
  options.progress = [this](std::size_t done, std::size_t total) {
    try {
      report({"Compiling", done, total});
    } catch (const protocol::Disconnected&) {
      return;  // this may be one of the compiler's threads; serve() finds out with its next reply
    }
  };
  return options;
}

void Server::compile(Compiled& compiled, const protocol::Task& task) {
  compiled.plan = makePlan(compiled.model, task.recipe, Target::host(task.threads), {}, &m_weights);
  task.requirePlan(*compiled.plan);
  const CompileOptions options = reportingOptionsOf(task.recipe);
  const Stopwatch watch;
  if (task.recipe.running.backend == "onnxruntime") {
    report({"Loading into ONNX Runtime"});
    compiled.executable = compileForOnnxRuntime(compiled.plan, compiled.model, task.recipe);
  } else {
    compiled.executable = backendFor(task.recipe).compile(compiled.plan, options);
  }
  compiled.compileMilliseconds = watch.milliseconds();
}

// Each report wakes the client, which takes a core from the model.
void Server::report(const Progress& progress) {
  constexpr double pauseMilliseconds = 100;
  if (progress.stage == m_lastStage && m_sinceReport.milliseconds() < pauseMilliseconds) return;
  m_lastStage = progress.stage;
  m_sinceReport = {};
  m_channel.send(progress);
}

}  // namespace fusescope
