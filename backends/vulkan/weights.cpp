#include "backends/vulkan/weights.h"

#include <algorithm>
#include <ranges>

#include "model/content_hash.h"
#include "model/error.h"
#include "model/system/files.h"
#include "optimizer/dfp/panels.h"

namespace fusescope::vulkan {
namespace {

/// Where a contraction's right operand has its elements. Equal ones give equal panels.
struct PanelSource : dfp::WeightWalk {
  std::int64_t columns = 0;
  std::int64_t width = 0;  ///< of a panel

  PanelSource(const Schedule& schedule, const Contraction& work)
      : WeightWalk(schedule, work, work.right, work.depth),
        columns(work.column.extent),
        width(work.workgroup.columns) {}

  [[nodiscard]] std::int64_t size() const {
    return std::ssize(batches) * std::ssize(depths) * kernel::roundUp(columns, width);
  }

  [[nodiscard]] std::string key() const {
    const auto hashOf = [](const Extents& offsets) { return contentHash(asText(std::as_bytes(std::span(offsets)))); };
    return formatted("{} {} {} {} {}", hashOf(batches), hashOf(depths), columns, columnStride, width);
  }

  /// `panels` starts zeroed, which pads the last of each batch.
  void pack(float* panels) const {
    std::int64_t at = 0;
    for (const std::int64_t batch : batches) {
      for (std::int64_t first = 0; first < columns; first += width) {
        for (const std::int64_t depth : depths) {
          const float* row = weights.as<float>().data() + batch + depth + (first * columnStride);
          for (std::int64_t column = 0; column < std::min(width, columns - first); ++column)
            panels[at + column] = row[column * columnStride];
          at += width;
        }
      }
    }
  }
};

/// Copies to the device through a staging buffer of bounded size.
class Uploader {
 public:
  Uploader(Device& device, std::int64_t bytes)
      : m_device(device),
        m_staging(device.allocate(std::min<std::int64_t>(bytes, 16 << 20), Device::Use::Staging, "the weights")) {}

  void add(std::span<const std::byte> bytes, Range to) {
    while (!bytes.empty()) {
      if (m_used == m_staging->bytes) flush();
      to.bytes = std::min(std::ssize(bytes), m_staging->bytes - m_used);
      std::copy_n(bytes.begin(), to.bytes, m_staging->mapped + m_used);
      m_copies.emplace_back(Copy{{m_staging.get(), m_used, to.bytes}, to});
      m_used += to.bytes;
      to.offset += to.bytes;
      bytes = bytes.subspan(to.bytes);
    }
  }

  void flush() {
    m_device.record(std::exchange(m_copies, {}))->run();
    m_used = 0;
  }

 private:
  Device& m_device;
  std::shared_ptr<Memory> m_staging;
  std::vector<Command> m_copies;
  std::int64_t m_used = 0;
};

}  // namespace

const Pages& WeightStore::add(const Schedule& schedule, const Kernel& kernel, const Shader& shader,
                              const Operand& operand) {
  Tensor source;
  std::string key;
  Pending weight;
  if (operand.kind == Operand::Kind::Table) {
    const auto table = std::as_bytes(std::span(shader.table));
    source = Tensor::filled(ElementType::Int32, {std::ssize(shader.table)},
                            [&](std::span<std::byte> bytes) { std::ranges::copy(table, bytes.begin()); });
    key = contentHash(asText(table));
  } else {
    const StageId stage =
        operand.kind == Operand::Kind::Panels ? std::get<Contraction>(kernel.work).right->stage : operand.stage;
    source =
        schedule.program.stages[schedule.buffers[schedule.placements[stage].buffer].stage].constant.value_or(Tensor());
    key = formatted("{} {}", source.identity(), source.byteSize());
  }
  if (operand.kind == Operand::Kind::Panels) {
    const PanelSource panels(schedule, std::get<Contraction>(kernel.work));
    key += " " + panels.key();
    weight.bytes = byteSize(operand.type, panels.size());
    weight.contents = [panels] {
      return Tensor::filled(ElementType::Float32, {panels.size()},
                            [&](std::span<std::byte> bytes) { panels.pack(reinterpret_cast<float*>(bytes.data())); });
    };
  } else {
    weight.bytes = source.byteSize();
    weight.contents = [source] { return source; };
  }
  const auto [entry, isNew] = m_placed.try_emplace(key);
  if (isNew) {
    weight.pages = &entry->second;
    m_pending.push_back(std::move(weight));
    m_sources.push_back(source);
  }
  return entry->second;
}

// No block is larger than a binding, so that the weights of a kernel, which are neighbours, can always share one.
void WeightStore::place(const std::vector<Pending>& weights) {
  const Capabilities& device = m_device.capabilities();
  std::vector<Range*> open;
  std::int64_t used = 0;
  const auto closeBlock = [&] {
    m_blocks.push_back(m_device.allocate(std::exchange(used, 0), m_use, "the weights"));
    for (Range* page : std::exchange(open, {})) page->memory = m_blocks.back().get();
  };
  for (const Pending& weight : weights) {
    *weight.pages = pagesOf({.bytes = weight.bytes}, device);
    for (Range& page : *weight.pages) {
      if (used + page.bytes > pageBytes(device)) closeBlock();
      page.offset = used;
      used += kernel::roundUp(page.bytes, memoryAlignment);
      open.push_back(&page);
    }
  }
  closeBlock();
}

void WeightStore::upload() try {
  if (m_pending.empty()) return;
  const std::int64_t before = bytes();
  place(m_pending);
  Uploader uploader(m_device, bytes() - before);
  for (const Pending& weight : m_pending) {
    const PassingReads once;
    const Tensor contents = weight.contents();
    const auto parts = contents.bytes() | std::views::chunk(pageBytes(m_device.capabilities()));
    for (const auto& [part, page] : std::views::zip(parts, *weight.pages)) uploader.add(part, page);
  }
  uploader.flush();
  m_pending.clear();
} catch (...) {
  std::erase_if(m_placed,
                [&](const auto& entry) { return std::ranges::contains(m_pending, &entry.second, &Pending::pages); });
  m_pending.clear();
  throw;
}

std::int64_t WeightStore::bytes() const {
  std::int64_t sum = 0;
  for (const std::shared_ptr<Memory>& block : m_blocks) sum += block->bytes;
  return sum;
}

}  // namespace fusescope::vulkan
