#include "profiler/observation_messages.h"

namespace fusescope::protocol {

void encode(const DeviceInfo& device, wire::Device& message) {
  message.set_backend(device.backend);
  message.set_number(device.number);
  message.set_name(device.name);
  message.set_kind(device.kind);
  message.set_is_software(device.isSoftware);
  message.set_memory_bytes(device.memoryBytes);
  for (const auto& [name, value] : device.properties) {
    wire::Device::Property& encoded = *message.add_properties();
    encoded.set_name(name);
    encoded.set_value(value);
  }
}

DeviceInfo decode(const wire::Device& message) {
  DeviceInfo device{.backend = std::string(message.backend()),
                    .number = message.number(),
                    .name = std::string(message.name()),
                    .kind = std::string(message.kind()),
                    .isSoftware = message.is_software(),
                    .memoryBytes = message.memory_bytes()};
  for (const wire::Device::Property& property : message.properties())
    device.properties.emplace_back(property.name(), property.value());
  return device;
}

void encode(const DeviceUse& use, wire::DeviceUse& message) {
  encode(use.device, *message.mutable_device());
  message.set_activation_bytes(use.activationBytes);
  message.set_weight_bytes(use.weightBytes);
  message.set_staging_bytes(use.stagingBytes);
}

DeviceUse decode(const wire::DeviceUse& message) {
  return {decode(message.device()), message.activation_bytes(), message.weight_bytes(), message.staging_bytes()};
}

void encode(const RunTrace& trace, wire::Trace& message) {
  for (const TimeSpan& span : trace.spans) {
    wire::Trace::Span& encoded = *message.add_spans();
    encoded.set_kind(std::to_underlying(span.kind));
    encoded.set_lane(span.lane);
    encoded.set_cluster(span.cluster);
    encoded.set_start(span.start);
    encoded.set_duration(span.duration);
  }
  for (const Transfer& transfer : trace.transfers) {
    wire::Trace::Transfer& encoded = *message.add_transfers();
    encoded.set_is_upload(transfer.isUpload);
    encoded.set_tensors(transfer.tensors);
    encoded.set_bytes(transfer.bytes);
    encoded.set_cluster(transfer.cluster);
    encoded.set_milliseconds(transfer.milliseconds);
  }
  message.set_host_milliseconds(trace.hostMilliseconds);
}

RunTrace decode(const wire::Trace& message) {
  RunTrace trace{.hostMilliseconds = message.host_milliseconds()};
  for (const wire::Trace::Span& span : message.spans()) {
    trace.spans.push_back({static_cast<TimeSpan::Kind>(span.kind()), std::string(span.lane()), span.cluster(),
                           span.start(), span.duration()});
  }
  for (const wire::Trace::Transfer& transfer : message.transfers()) {
    trace.transfers.push_back({transfer.is_upload(), std::string(transfer.tensors()), transfer.bytes(),
                               transfer.cluster(), transfer.milliseconds()});
  }
  return trace;
}

void encode(const std::vector<Listing>& listings, wire::Listings& message) {
  for (const Listing& listing : listings) {
    wire::Listings::Listing& encoded = *message.add_kernels();
    encoded.set_language(listing.language);
    encoded.set_dispatch(listing.dispatch);
    encoded.set_text(listing.text);
  }
}

std::vector<Listing> decode(const wire::Listings& message) {
  std::vector<Listing> listings;
  for (const wire::Listings::Listing& listing : message.kernels())
    listings.push_back({std::string(listing.language()), std::string(listing.dispatch()), std::string(listing.text())});
  return listings;
}

void encode(const Host& host, wire::Host& message) {
  const auto& [machine, target] = host;
  message.set_id(machine.id);
  message.set_name(machine.name);
  message.set_processor(machine.processor);
  message.set_system(machine.system);
  message.set_program(machine.program);
  message.set_cores(machine.cores);
  message.set_memory_bytes(machine.memoryBytes);
  message.set_vector_lanes(target.vectorLanes);
  message.set_vector_registers(target.vectorRegisters);
  message.set_l1_bytes(target.l1Bytes);
  message.set_l2_bytes(target.l2Bytes);
  message.set_threads(target.threads);
  message.set_byte_products(std::to_underlying(target.byteProducts));
  message.set_has_bf16_products(target.hasBf16Products);
}

Host decode(const wire::Host& message) {
  return {{std::string(message.id()), std::string(message.name()), std::string(message.processor()),
           std::string(message.system()), std::string(message.program()), message.cores(), message.memory_bytes()},
          {message.vector_lanes(), message.vector_registers(), message.l1_bytes(), message.l2_bytes(),
           message.threads(), static_cast<Target::ByteProducts>(message.byte_products()), message.has_bf16_products()}};
}

}  // namespace fusescope::protocol
