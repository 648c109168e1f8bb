#include "backends/vulkan/bindings.h"

#include <algorithm>
#include <ranges>

#include "backends/vulkan/glsl/library.h"
#include "model/error.h"

namespace fusescope::vulkan {
namespace {

bool holds(const Range& window, const Range& page) {
  return window.memory == page.memory && window.offset <= page.offset && page.end() <= window.end() &&
         (window.isWritten || !page.isWritten);
}

Range spanning(const Range& a, const Range& b) {
  const std::int64_t offset = std::min(a.offset, b.offset);
  return {a.memory, offset, std::max(a.end(), b.end()) - offset, a.isWritten || b.isWritten};
}

/// Joins the two nearest windows, and two that are only read before any others.
void joinTwo(std::vector<Range>& windows, const Capabilities& device) {
  std::optional<std::tuple<bool, std::int64_t, std::size_t, std::size_t>> best;
  for (std::size_t b = 1; b < windows.size(); ++b) {
    for (std::size_t a = 0; a < b; ++a) {
      const Range both = spanning(windows[a], windows[b]);
      if (windows[a].memory != windows[b].memory || both.bytes > device.bindingBytes) continue;
      const std::tuple pair(both.isWritten, both.bytes - windows[a].bytes - windows[b].bytes, a, b);
      if (!best || pair < *best) best = pair;
    }
  }
  if (!best)
    throw Unsupported(formatted("its tensors do not fit into the device's {} bindings", device.storageBuffers));
  const auto [isWritten, gap, a, b] = *best;
  windows[a] = spanning(windows[a], windows[b]);
  windows.erase(windows.begin() + static_cast<std::ptrdiff_t>(b));
}

std::vector<Range> windowsFor(const Shader& shader, std::span<const Pages> operands, const Capabilities& device) {
  std::vector<Range> windows;
  for (const auto& [operand, pages] : std::views::zip(shader.operands, operands)) {
    for (const Range& page : pages) {
      const std::int64_t slack = page.offset % device.bindingAlignment;
      windows.push_back({page.memory, page.offset - slack, page.bytes + slack, operand.isWritten});
    }
  }
  while (std::ssize(windows) > device.storageBuffers) joinTwo(windows, device);
  return windows;
}

/// The type in which `width` elements of that size are loaded and stored.
const char* bitsOf(std::int64_t size, int width) { return width == 4 ? "uvec4" : size == 8 ? "uvec2" : "uint"; }

/// Writes the declarations of the bindings, and the operands' functions.
class Accessors {
 public:
  Accessors(const Shader& shader, const Capabilities& device, Dispatch& dispatch)
      : m_device(device),
        m_dispatch(dispatch),
        m_extensions(shader.extensions),
        m_bySubgroups(shader.needsFullSubgroups),
        m_isFirstGroupPushed(!dispatch.offsets.empty()) {}

  void add(std::size_t number, const Operand& operand, const Pages& pages) {
    const std::int64_t size = byteSize(operand.type);
    const std::int64_t inPage = pageBytes(m_device) / size;
    // The offset of an operand's only page comes in with its base.
    const std::int64_t base = operand.base + (pages.size() == 1 ? offsetInWindow(operand, pages[0]) / size : 0);
    const bool isPushed = m_dispatch.offsets.size() < pushedOffsets;
    const std::string start = isPushed ? formatted("starts[{}]", m_dispatch.offsets.size()) : formatted("({})", base);
    if (isPushed) m_dispatch.offsets.push_back(static_cast<std::int32_t>(base));

    for (const int width : {1, 4}) {
      if (!(width == 1 ? operand.bySingles : operand.byFours)) continue;
      const char* bits = bitsOf(size, width);
      const std::string name = formatted("{}{}", number, width == 4 ? "x4" : "");
      m_functions += operand.isWritten ? formatted("void store{}(int i, {} bits) {{\n", name, bits)
                                       : formatted("{} load{}(int i) {{\n", bits, name);
      m_functions += formatted("  i += {}{};\n", start, width == 4 ? " >> 2" : "");
      for (const auto& [page, range] : std::views::enumerate(pages)) {
        const std::int64_t shift =
            pages.size() == 1 ? 0 : (offsetInWindow(operand, range) / size - page * inPage) / width;
        const std::string test = &range == &pages.back() ? "" : formatted("if (i < {}) ", (page + 1) * inPage / width);
        const std::size_t slot = windowOf(operand, range);
        const std::string statement = operand.isWritten ? storing(slot, size, width) + " return;"
                                                        : formatted("return {};", loading(slot, size, width));
        m_functions += pages.size() == 1 ? formatted("  {}\n", statement)
                                         : formatted("  {}{{ i += {}; {} }}\n", test, shift, statement);
      }
      m_functions += "}\n";
    }
  }

  [[nodiscard]] std::string text() {
    std::string text = "#version 450\n";
    m_extensions.insert("GL_EXT_control_flow_attributes");
    if (m_device.keepsNans) m_extensions.insert("GL_EXT_spirv_intrinsics");
    for (const std::string& extension : m_extensions) text += formatted("#extension {} : require\n", extension);
    if (m_device.keepsNans)
      text +=
          "spirv_execution_mode(extensions = [\"SPV_KHR_float_controls\"], capabilities = [4466], 4461, 32);  // keep "
          "NaNs\n";
    // Only this numbering promises that neighbouring threads are in one subgroup.
    text += formatted("#define THREAD int({})\n", m_bySubgroups
                                                      ? "gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID"
                                                      : "gl_LocalInvocationIndex");
    text += formatted("#define GROUP int({})\n", m_isFirstGroupPushed
                                                     ? "gl_WorkGroupID.x + starts[0]"
                                                     : "gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x");
    text += R"(#define INFINITY uintBitsToFloat(0x7f800000u)
#define NAN uintBitsToFloat(0x7fc00000u)
layout(local_size_x_id = 0) in;
)";
    text += formatted("layout(push_constant) uniform Starts {{ int starts[{}]; }};\n", m_dispatch.offsets.size());
    return text + m_views.text() + m_functions;
  }

 private:
  [[nodiscard]] std::size_t windowOf(const Operand& operand, Range page) const {
    page.isWritten = operand.isWritten;
    const auto misfit = [&](const Range& window) {
      return std::tuple(!holds(window, page), window.isWritten, window.bytes);
    };
    return std::ranges::min_element(m_dispatch.bindings, {}, misfit) - m_dispatch.bindings.begin();
  }

  [[nodiscard]] std::int64_t offsetInWindow(const Operand& operand, const Range& page) const {
    return page.offset - m_dispatch.bindings[windowOf(operand, page)].offset;
  }

  /// The name of a binding as an array of that type.
  std::string view(std::size_t slot, std::string_view type) {
    m_views.define(formatted("layout(binding = {0}) {1}buffer B{0}_{2} {{ {2} b{0}_{2}[]; }};", slot,
                             m_dispatch.bindings[slot].isWritten ? "" : "readonly ", type));
    return formatted("b{}_{}", slot, type);
  }

  std::string loading(std::size_t slot, std::int64_t size, int width) {
    if (size >= 4) return view(slot, bitsOf(size, width)) + "[i]";
    if (width == 1)
      return formatted("bitfieldExtract({0}[i >> {1}], (i & {2}) * {3}, {3})", view(slot, "uint"), 2 / size,
                       (4 / size) - 1, 8 * size);
    if (size == 2) return formatted("({}[i].xxyy >> uvec4(0, 16, 0, 16)) & 0xffffu", view(slot, "uvec2"));
    return formatted("(uvec4({}[i]) >> uvec4(0, 8, 16, 24)) & 0xffu", view(slot, "uint"));
  }

  std::string storing(std::size_t slot, std::int64_t size, int width) {
    if (size >= 4) return loading(slot, size, width) + " = bits;";
    if (width == 4 && size == 2) return formatted("{}[i] = bits.xz | bits.yw << 16;", view(slot, "uvec2"));
    if (width == 4) return formatted("{}[i] = bits.x | bits.y << 8 | bits.z << 16 | bits.w << 24;", view(slot, "uint"));
    if (size == 2 ? m_device.storage16 : m_device.storage8) {
      m_extensions.insert(formatted("GL_EXT_shader_{}bit_storage", 8 * size));
      const std::string type = formatted("uint{}_t", 8 * size);
      return formatted("{}[i] = {}(bits);", view(slot, type), type);
    }
    // Other threads write the rest of the word.
    return formatted(
        "int at = (i & {2}) * {3}; atomicAnd({0}[i >> {1}], ~({4:#x}u << at)); atomicOr({0}[i >> {1}], bits << at);",
        view(slot, "uint"), 2 / size, (4 / size) - 1, 8 * size, size == 2 ? 0xffff : 0xff);
  }

  const Capabilities& m_device;
  Dispatch& m_dispatch;
  std::set<std::string> m_extensions;
  bool m_bySubgroups;
  bool m_isFirstGroupPushed;
  Library m_views;
  std::string m_functions;
};

}  // namespace

Pages pagesOf(const Range& range, const Capabilities& device) {
  Pages pages;
  const std::int64_t bytes = paddedBytes(range.bytes);
  for (std::int64_t done = 0; done < bytes; done += pageBytes(device))
    pages.push_back({range.memory, range.offset + done, std::min(pageBytes(device), bytes - done)});
  return pages;
}

BoundShader bindShader(const Shader& shader, std::span<const Pages> operands, const Capabilities& device,
                       std::optional<kernel::Interval> workgroups) {
  Dispatch dispatch{.bindings = windowsFor(shader, operands, device),
                    .workgroups = workgroups ? workgroups->size() : shader.workgroups};
  if (workgroups) dispatch.offsets.push_back(static_cast<std::int32_t>(workgroups->first));
  Accessors accessors(shader, device, dispatch);
  for (std::size_t number = 0; number < operands.size(); ++number)
    accessors.add(number, shader.operands[number], operands[number]);
  const std::string text = accessors.text() + shader.code;
  return {{text, shader.constants, dispatch.bindings.size(), shader.needsFullSubgroups}, dispatch};
}

}  // namespace fusescope::vulkan
