// A task transforms the patches of its squares into scratch memory. Then, for each of its panels, it multiplies them
// with the weights at every point, and transforms the products back into pixels, which go through the epilogue.
#include <array>
#include <cmath>
#include <ranges>

#include "backends/cpu/codegen/panel_reader.h"
#include "backends/cpu/codegen/register_tile.h"
#include "optimizer/dfp/winograd.h"

namespace fusescope::cpu {
namespace {

using llvm::Value;
using Values = std::vector<Value*>;

constexpr std::int64_t floatBytes = sizeof(float);

/// The transforms along one axis. optimizer/dfp/winograd.h has the order of the points.
class Transforms {
 public:
  Transforms(llvm::IRBuilder<>& ir, std::int64_t size) : m_ir(ir), m_size(size), m_pairs(dfp::winogradPairs(size)) {}

  /// A point's row holds the coefficients of the polynomial whose roots are the other finite points.
  [[nodiscard]] Values ofPatch(const Values& line) const {
    const auto withRoots = [&](std::size_t first, double spared) {
      Values terms;
      for (std::size_t place = first; place < line.size(); place += 2) terms.push_back(line[place]);
      for (const double p : m_pairs) {
        if (p == spared) continue;
        for (std::size_t place = 0; place + 1 < terms.size(); ++place)
          terms[place] = plus(terms[place + 1], -p * p, terms[place]);
      }
      return terms[0];
    };
    Values points{withRoots(0, 0)};
    for (const double p : m_pairs) {
      Value* even = withRoots(2, p);
      Value* odd = withRoots(1, p);
      points.append_range(Values{plus(even, p, odd), plus(even, -p, odd)});
    }
    points.push_back(withRoots(1, 0));
    return points;
  }

  /// Result i is the sum of each point's product times its i-th power. Infinity adds to the last alone.
  [[nodiscard]] Values ofProducts(const Values& points) const {
    Values results(m_size);
    results.front() = points.front();
    results.back() = points.back();
    for (const auto& [pair, p] : std::views::enumerate(m_pairs)) {
      const std::array sums{plus(points[(2 * pair) + 1], 1, points[(2 * pair) + 2]),
                            plus(points[(2 * pair) + 1], -1, points[(2 * pair) + 2])};
      for (auto&& [power, result] : std::views::enumerate(results))
        result = plus(result, std::pow(p, power), sums.at(power % 2));
    }
    return results;
  }

 private:
  /// a + factor * b, where a null `a` is 0.
  Value* plus(Value* a, double factor, Value* b) const {
    if (a && factor == -1) return m_ir.CreateFSub(a, b);
    Value* scale = llvm::ConstantFP::get(b->getType(), factor);
    if (!a) return factor == 1 ? b : m_ir.CreateFMul(b, scale);
    return factor == 1 ? m_ir.CreateFAdd(a, b)
                       : m_ir.CreateIntrinsic(b->getType(), llvm::Intrinsic::fmuladd, {b, scale, a});
  }

  llvm::IRBuilder<>& m_ir;
  std::int64_t m_size;
  std::span<const double> m_pairs;
};

class WinogradLoops {
 public:
  WinogradLoops(Emitter& emitter, const Contraction& work, const Winograd& form, StageId result,
                const Products& products)
      : m_emitter(emitter),
        m_function(emitter.function()),
        m_ir(m_function.ir()),
        m_work(work),
        m_form(form),
        m_result(result),
        m_channel(work.depth.back()),
        m_layout(work),
        m_transforms(m_ir, form.size),
        m_tile(emitter, work, products),
        m_prefetcher(m_function),
        m_weights(m_function.operand({.kind = Argument::Kind::Panels})),
        m_scratch(m_function.scratch(0, m_layout.bytes)) {}

  void emit() {
    Value* firstPanel = times(m_ir.CreateURem(m_function.task(), number(m_work.panelBlocks())), m_work.blockPanels);
    Value* firstSquare = times(m_ir.CreateUDiv(m_function.task(), number(m_work.panelBlocks())), m_work.blockRows);
    Value* squares = m_function.least(m_ir.CreateNSWSub(number(m_work.rows()), firstSquare), m_work.blockRows);
    m_function.loop(number(0), squares, 1, [&](Value* row) {
      const Scope square = Scope().with(m_form.square.id, m_ir.CreateNSWAdd(firstSquare, row));
      m_emitter.vectorLoop(m_channel.id, number(0), m_channel.extent, m_emitter.vectorLanes(), square,
                           [&](Scope& lanes) { transformPatch(row, lanes); });
    });
    clearSpareRows(squares);
    Value* endPanel = m_function.least(m_ir.CreateNSWAdd(firstPanel, number(m_work.blockPanels)), m_work.panels());
    m_function.loop(firstPanel, endPanel, 1, [&](Value* panel) {
      multiply(panel, squares);
      Value* column = times(panel, m_work.tileColumns);
      forWidthOfPanel(m_function, m_work, column, [&](std::int64_t width) {
        m_function.loop(number(0), squares, 1, [&](Value* row) { finishSquare(firstSquare, row, column, width); });
      });
    });
  }

 private:
  using Transform = Values (Transforms::*)(const Values&) const;

  Value* number(std::int64_t value) { return m_function.integer(value); }
  Value* times(Value* value, std::int64_t factor) { return m_ir.CreateNSWMul(value, number(factor)); }
  Value* moved(Value* pointer, Value* steps, std::int64_t stride) {
    return m_ir.CreatePtrAdd(pointer, times(steps, stride));
  }
  Value* patchesOf(Value* row) { return moved(m_scratch.data, row, m_channel.extent * floatBytes); }
  Value* productsOf(Value* row) {
    return moved(m_ir.CreatePtrAdd(m_scratch.data, number(m_layout.productOffset)), row,
                 m_work.tileColumns * floatBytes);
  }

  /// Transforms each row of a square of values and then each column, in loops, as they would not fit in the registers.
  void transformBothWays(Transform transform, llvm::Type* type, const std::function<Value*(Value*, std::int64_t)>& read,
                         const std::function<void(std::int64_t, Value*, Value*)>& write) {
    const std::int64_t side = m_form.down.extent;
    llvm::AllocaInst* between = m_function.variable(llvm::ArrayType::get(type, side * side));
    const auto slot = [&](Value* down, Value* across) {
      return m_ir.CreateGEP(type, between, m_ir.CreateNSWAdd(times(down, side), across));
    };
    const auto lineOf = [&](const std::function<Value*(std::int64_t)>& element) {
      return (m_transforms.*
              transform)(Values(std::from_range, std::views::iota(0L, side) | std::views::transform(element)));
    };
    std::int64_t columns = 0;
    m_function.loop(side, [&](Value* down) {
      for (Value* value : lineOf([&](std::int64_t across) { return read(down, across); }))
        m_ir.CreateStore(value, slot(down, number(columns++)));
    });
    m_function.loop(columns, [&](Value* across) {
      const Values line = lineOf([&](std::int64_t down) { return m_ir.CreateLoad(type, slot(number(down), across)); });
      for (const auto& [down, value] : std::views::enumerate(line)) write(down, across, value);
    });
  }

  void transformPatch(Value* row, const Scope& lanes) {
    Value* first = moved(patchesOf(row), lanes.variables.at(m_channel.id), floatBytes);
    transformBothWays(
        &Transforms::ofPatch, KernelFunction::widened(m_tile.word(), lanes.lanes),
        [&](Value* down, std::int64_t across) {
          Scope element = lanes.with(m_form.down.id, down).with(m_form.across.id, number(across));
          return m_emitter.emitWide(m_form.patch, element);
        },
        [&](std::int64_t down, Value* across, Value* value) {
          Value* pointer =
              moved(first, m_ir.CreateNSWAdd(across, number(down * m_form.across.extent)), m_layout.patchStride);
          m_function.checkAccess(m_scratch, pointer, lanes.lanes * floatBytes);
          m_ir.CreateAlignedStore(value, pointer, llvm::Align(floatBytes));
        });
  }

  /// The last tile may have rows past the last square. What is left there could be slow to multiply.
  void clearSpareRows(Value* squares) {
    const std::int64_t spare = kernel::roundUp(m_work.rows(), m_work.tileRows) - m_work.rows();
    if (spare == 0) return;
    m_function.when(m_ir.CreateICmpNE(m_ir.CreateURem(squares, number(m_work.tileRows)), number(0)), [&] {
      m_function.loop(m_form.points(), [&](Value* point) {
        m_ir.CreateMemSet(moved(patchesOf(squares), point, m_layout.patchStride), m_ir.getInt8(0),
                          spare * m_channel.extent * floatBytes, llvm::Align(floatBytes));
      });
    });
  }

  void multiply(Value* panel, Value* squares) {
    const std::int64_t stepBytes = m_work.tileColumns * floatBytes;
    const std::int64_t pointBytes = m_channel.extent * stepBytes;
    llvm::Type* vector = KernelFunction::widened(m_tile.word(), m_emitter.vectorLanes());
    Value* weightsOfPanel = moved(m_weights.data, panel, dfp::winogradPanelBytes(m_work));
    m_function.checkAccess(m_weights, weightsOfPanel, dfp::winogradPanelBytes(m_work));
    const auto prefetch = [&](std::int64_t steps) {
      if (m_work.prefetches)
        m_prefetcher.advance(kernel::ceilDiv(steps * stepBytes, m_work.blockRows / m_work.tileRows));
    };
    m_function.loop(m_form.points(), [&](Value* point) {
      Value* weights = moved(weightsOfPanel, point, pointBytes);
      m_prefetcher.moveTo(m_ir.CreatePtrAdd(weights, number(pointBytes)));
      m_function.loop(number(0), squares, m_work.tileRows, [&](Value* firstRow) {
        Value* patches = moved(patchesOf(firstRow), point, m_layout.patchStride);
        m_tile.clear();
        m_tile.alongRun(m_channel.extent, prefetch, [&](Value* channel) {
          Values step;
          for (std::int64_t place = 0; place < m_work.tileColumns / m_emitter.vectorLanes(); ++place)
            step.push_back(
                m_ir.CreateLoad(vector, m_ir.CreateGEP(vector, moved(weights, channel, stepBytes), number(place))));
          Value* left = moved(patches, channel, floatBytes);
          m_tile.multiplyAdd([&](std::int64_t row) { return moved(left, number(row), m_channel.extent * floatBytes); },
                             step);
        });
        m_tile.storeTo(moved(productsOf(firstRow), point, m_layout.productStride));
      });
    });
  }

  void finishSquare(Value* firstSquare, Value* row, Value* column, std::int64_t width) {
    const std::int64_t size = m_form.size;
    const std::int64_t pixelBytes = m_work.tileColumns * floatBytes;
    llvm::Type* vector = KernelFunction::widened(m_tile.word(), m_emitter.vectorLanes());
    Value* pixels = m_function.variable(llvm::ArrayType::get(m_tile.word(), size * size * m_work.tileColumns));
    m_function.loop(number(0), number(width), m_emitter.vectorLanes(), [&](Value* lane) {
      Value* products = moved(productsOf(row), lane, floatBytes);
      transformBothWays(
          &Transforms::ofProducts, vector,
          [&](Value* down, std::int64_t across) {
            Value* point = m_ir.CreateNSWAdd(times(down, m_form.across.extent), number(across));
            return m_ir.CreateLoad(vector, moved(products, point, m_layout.productStride));
          },
          [&](std::int64_t down, Value* across, Value* value) {
            m_ir.CreateStore(value, moved(moved(pixels, lane, floatBytes),
                                          m_ir.CreateNSWAdd(across, number(down * size)), pixelBytes));
          });
    });

    Scope square = Scope().with(m_form.square.id, m_ir.CreateNSWAdd(firstSquare, row));
    const kernel::Point place = unflatten(m_form.square, {m_work.row.extent / m_form.height / m_form.width,
                                                          m_form.squaresDown(), m_form.squaresAcross()});
    const auto inside = [&](const kernel::Index& start, std::int64_t extent) {
      if (extent % size == 0) return number(size);
      return m_function.least(m_emitter.emit(kernel::Index(extent) - (start * size), square), size);
    };
    Value* corner =
        m_emitter.emit((((place[0] * m_form.height) + (place[1] * size)) * m_form.width) + (place[2] * size), square);
    Value* across = inside(place[2], m_form.width);
    m_function.loop(number(0), inside(place[1], m_form.height), 1, [&](Value* y) {
      m_function.loop(number(0), across, 1, [&](Value* x) {
        Value* pixel = m_ir.CreateNSWAdd(corner, m_ir.CreateNSWAdd(times(y, m_form.width), x));
        emitEpilogue(m_emitter, m_work, m_result, moved(pixels, m_ir.CreateNSWAdd(times(y, size), x), pixelBytes),
                     Scope().with(m_work.row.id, pixel).with(m_work.column.id, column, width));
      });
    });
  }

  Emitter& m_emitter;
  KernelFunction& m_function;
  llvm::IRBuilder<>& m_ir;
  const Contraction& m_work;
  const Winograd& m_form;
  StageId m_result;
  kernel::Variable m_channel;
  dfp::WinogradScratch m_layout;
  Transforms m_transforms;
  RegisterTile m_tile;
  Prefetcher m_prefetcher;
  KernelFunction::Memory m_weights;
  KernelFunction::Memory m_scratch;
};

}  // namespace

void emitWinograd(Emitter& emitter, const Contraction& work, StageId result, const Products& products) {
  WinogradLoops(emitter, work, work.winograd.value(), result, products).emit();
}

}  // namespace fusescope::cpu
