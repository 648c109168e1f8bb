#include "profiler/protocol.h"

#include <algorithm>
#include <cstring>

#include "model/content_hash.h"
#include "model/system/files.h"
#include "model/system/streams.h"
#include "optimizer/options.h"
#include "profiler/observation_messages.h"
#include "profiler/profile_messages.h"

namespace fusescope::protocol {
namespace {

using google::protobuf::MessageLite;
using TensorTypes = google::protobuf::RepeatedPtrField<wire::TensorType>;

constexpr std::uint32_t protocolVersion = 3;
constexpr std::size_t chunkBytes = 4 << 20;
constexpr std::uint32_t maxMessageBytes = 256 << 20;
constexpr std::size_t lengthBytes = 4;

void writeBytes(int output, std::string_view bytes) {
  if (!writeAll(output, bytes)) throw Disconnected();
}

std::string readBytes(int input, std::size_t size) {
  std::string bytes = readUpTo(input, size);
  if (bytes.size() < size) throw Disconnected();
  return bytes;
}

void writeMessage(int output, const MessageLite& message) {
  std::string frame;
  for (std::size_t i = 0; i < lengthBytes; ++i) frame += static_cast<char>(message.ByteSizeLong() >> (8 * i));
  if (!message.AppendToString(&frame)) throw Disconnected();
  writeBytes(output, frame);
}

void readMessage(int input, MessageLite& message) {
  const std::string prefix = readBytes(input, lengthBytes);
  std::uint32_t length = 0;
  for (std::size_t i = 0; i < lengthBytes; ++i)
    length |= std::uint32_t{static_cast<std::uint8_t>(prefix[i])} << (8 * i);
  if (length > maxMessageBytes || !message.ParseFromString(readBytes(input, length))) throw Disconnected();
}

/// Reads each tensor once, so that one that cannot be read throws before anything is sent.
void describeTensors(std::span<const Tensor> tensors, TensorTypes& types) {
  for (const Tensor& tensor : tensors) {
    wire::TensorType& type = *types.Add();
    encodeType(tensor.type(), tensor.extents(), type);
    if (const auto container = tensor.container()) {
      type.set_container(std::to_underlying(*container));
      describeTensors(tensor.items(), *type.mutable_items());
    } else if (const std::size_t size = tensor.bytes().size(); tensor.type() == ElementType::String) {
      type.set_text_bytes(size);
    }
  }
}

void writeChunk(int output, std::string_view bytes) {
  wire::Chunk chunk;
  chunk.set_elements(bytes);
  writeMessage(output, chunk);
}

void writeElements(int output, std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    writeElements(output, tensor.items());
    const std::string_view bytes = tensor.container() ? "" : asText(tensor.bytes());
    for (std::size_t at = 0; at < bytes.size(); at += chunkBytes) writeChunk(output, bytes.substr(at, chunkBytes));
  }
}

std::vector<Tensor> readElements(int input, const TensorTypes& types) {
  wire::Chunk chunk;
  const auto fill = [&](std::span<std::byte> rest) {
    for (; !rest.empty(); rest = rest.subspan(chunk.elements().size())) {
      readMessage(input, chunk);
      if (chunk.elements().size() > rest.size()) throw Disconnected();
      std::memcpy(rest.data(), chunk.elements().data(), chunk.elements().size());
    }
  };
  std::vector<Tensor> tensors;
  for (const wire::TensorType& type : types) {
    const auto element = static_cast<ElementType>(type.element());
    const Extents extents(type.extents().begin(), type.extents().end());
    if (type.has_container()) {
      tensors.push_back(
          Tensor::holding(static_cast<Container>(type.container()), element, readElements(input, type.items())));
    } else if (type.has_text_bytes()) {
      const auto text = std::make_shared<std::vector<std::byte>>(type.text_bytes());
      fill(*text);
      tensors.push_back(Tensor::borrowed(element, extents, *text, text));
    } else {
      tensors.push_back(Tensor::filled(element, extents, fill));
    }
  }
  return tensors;
}

}  // namespace

const std::string& version() {
  static const std::string text =
      formatted(FUSESCOPE_VERSION " ({}-{})", protocolVersion,
                contentHash(joined(options(), ",", std::mem_fn(&Option::name))).substr(0, 6));
  return text;
}

std::string digestOf(const Plan& plan) {
  std::string text = std::to_string(plan.activationBytes);
  for (const Cluster& cluster : plan.clusters) {
    text += formatted(";{}:{}:{}", cluster.summary, cluster.macs,
                      joined(cluster.origins, ",", [](const NodePath& path) { return path.toString(); }));
  }
  return contentHash(text);
}

Task Task::of(const Job& job) {
  return {std::filesystem::absolute(job.file), job.recipe, job.plan->target.threads, digestOf(*job.plan), job.inputs};
}

void Task::requirePlan(const Plan& plan) const {
  if (digestOf(plan) == planDigest) return;
  throw badInput("{}: the worker planned it differently; if the file has changed, open it again{}",
                 parcel.empty() ? file.string() : file.filename().string(),
                 parcel.empty() ? "" : ", and if not, build or copy the worker again from this Fusescope's source");
}

void Channel::send(const Request& request) const {
  wire::Request message;
  message.set_action(std::to_underlying(request.action));
  message.set_runs(request.effort.runs);
  message.set_seconds(request.effort.seconds);
  message.mutable_clusters()->Assign(request.clusters.begin(), request.clusters.end());
  message.set_library_name(request.libraryName);
  message.set_library_folder(request.libraryFolder.string());
  for (const Task& task : request.tasks) {
    wire::Job& job = *message.add_jobs();
    job.set_file(task.file.string());
    job.set_threads(task.threads);
    job.set_plan_digest(task.planDigest);
    job.set_parcel(task.parcel);
    for (const Option& option : options()) {
      wire::Job::Setting& setting = *job.add_recipe();
      setting.set_option(option.name);
      for (const std::string& item : option.get(task.recipe)) setting.add_items(item);
    }
    describeTensors(task.inputs, *job.mutable_inputs());
  }
  writeMessage(m_output, message);
  for (const Task& task : request.tasks) writeElements(m_output, task.inputs);
}

void Channel::sendGreeting() const { writeBytes(m_output, formatted("{}{}\n", greeting, version())); }

std::string Channel::receiveLine() const {
  constexpr std::size_t longest = 1000;
  std::string line;
  while (line.size() < longest && !line.ends_with('\n')) line += readBytes(m_input, 1);
  line.pop_back();
  return line;
}

void Channel::sendPiece(std::string_view bytes) const { writeChunk(m_output, bytes); }

std::string Channel::receivePiece() const {
  wire::Chunk chunk;
  readMessage(m_input, chunk);
  return std::move(*chunk.mutable_elements());
}

Request Channel::receiveRequest() const {
  wire::Request message;
  readMessage(m_input, message);
  Request request{.action = static_cast<Action>(message.action()), .effort = {message.runs(), message.seconds()}};
  request.clusters.assign(message.clusters().begin(), message.clusters().end());
  request.libraryName = message.library_name();
  request.libraryFolder = message.library_folder();
  for (const wire::Job& job : message.jobs()) {
    request.tasks.push_back({.file = job.file(),
                             .threads = job.threads(),
                             .planDigest = std::string(job.plan_digest()),
                             .inputs = readElements(m_input, job.inputs()),
                             .parcel = std::string(job.parcel())});
  }
  // Only now, with the whole request read, can a failure be answered without losing the place in the stream.
  for (int i = 0; i < message.jobs_size(); ++i) {
    for (const wire::Job::Setting& setting : message.jobs(i).recipe()) {
      const Option* option = findOption(setting.option());
      if (!option) throw Disconnected();
      option->assign(request.tasks[i].recipe, {setting.items().begin(), setting.items().end()});
    }
  }
  return request;
}

void Channel::send(const Reply& reply) const {
  wire::Reply message;
  const auto* result = std::get_if<Result>(&reply);
  if (result) {
    wire::Reply::Result& encoded = *message.mutable_result();
    for (const Profile& profile : result->profiles) encodeProfile(profile, *encoded.add_profiles());
    describeTensors(result->outputs, *encoded.mutable_outputs());
    encoded.set_unavailable(result->unavailable);
    for (const DeviceInfo& device : result->devices.devices) encode(device, *encoded.add_devices());
    for (const std::string& problem : result->devices.problems) encoded.add_device_problems(problem);
    for (const std::vector<Listing>& listings : result->listings) encode(listings, *encoded.add_listings());
    if (result->host) encode(*result->host, *encoded.mutable_host());
  } else if (const auto* wanted = std::get_if<Wanted>(&reply)) {
    message.mutable_wanted()->mutable_pieces()->Assign(wanted->pieces.begin(), wanted->pieces.end());
  } else if (const auto* progress = std::get_if<Progress>(&reply)) {
    message.mutable_progress()->set_stage(progress->stage);
    message.mutable_progress()->set_done(progress->done);
    message.mutable_progress()->set_total(progress->total);
  } else {
    const auto& error = std::get<Error>(reply);
    const NodePath node = error.node().value_or(NodePath{});
    message.mutable_failure()->set_kind(std::to_underlying(error.kind()));
    message.mutable_failure()->set_message(error.what());
    message.mutable_failure()->mutable_node()->Assign(node.steps.begin(), node.steps.end());
  }
  writeMessage(m_output, message);
  if (result) writeElements(m_output, result->outputs);
}

Reply Channel::receiveReply() const {
  wire::Reply message;
  readMessage(m_input, message);
  if (message.has_progress()) {
    return Progress{std::string(message.progress().stage()), message.progress().done(), message.progress().total()};
  }
  if (message.has_wanted()) return Wanted{{message.wanted().pieces().begin(), message.wanted().pieces().end()}};
  if (message.has_failure()) {
    const wire::Reply::Failure& failure = message.failure();
    const NodePath node{{failure.node().begin(), failure.node().end()}};
    return Error(static_cast<Error::Kind>(failure.kind()), std::string(failure.message()),
                 node.steps.empty() ? std::nullopt : std::optional(node));
  }
  if (!message.has_result()) throw Disconnected();
  Result result{.outputs = readElements(m_input, message.result().outputs()),
                .unavailable = message.result().unavailable()};
  for (const wire::Profile& profile : message.result().profiles()) result.profiles.push_back(decodeProfile(profile));
  for (const wire::Device& device : message.result().devices()) result.devices.devices.push_back(decode(device));
  result.devices.problems.assign(message.result().device_problems().begin(), message.result().device_problems().end());
  for (const wire::Listings& listings : message.result().listings()) result.listings.push_back(decode(listings));
  if (message.result().has_host()) result.host = decode(message.result().host());
  return result;
}

}  // namespace fusescope::protocol
